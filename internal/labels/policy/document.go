package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// Policy is a cluster's policy in aus-cli's JSON.
type Policy struct {
	Name       string     `json:"name"`
	Schedule   string     `json:"schedule"`
	Workloads  List       `json:"workloads"`
	Conditions Conditions `json:"conditions"`
}

// Conditions are the brakes of a Policy.
type Conditions struct {
	SoakDays Days   `json:"soak_days"`
	Sector   string `json:"sector,omitempty"`
	Mutexes  List   `json:"mutexes,omitempty"`
	Blocked  List   `json:"blocked_versions,omitempty"`
}

// Sector is a sector in aus-cli's JSON.
type Sector struct {
	Name         string `json:"name"`
	Dependencies List   `json:"dependencies,omitempty"`
	Limit        Scalar `json:"maxParallelUpgrades,omitempty"`
}

// Inheritance is whose soak time an organization takes and who may take its own, in aus-cli's JSON.
type Inheritance struct {
	Inherit List `json:"inherit,omitempty"`
	Publish List `json:"publish,omitempty"`
}

// List is the items of one label.
type List = []string

// Scalar is text that may be written as a number.
type Scalar string

// UnmarshalJSON keeps a number as written. The label parser judges whatever else it is.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

// Days is a soak time. Left out, it is 0, as in aus-cli. A missing label is null,
// so that writing a broken policy back does not release it with no soak at all.
type Days struct {
	Text    Scalar
	Missing bool
}

// UnmarshalJSON takes a number, quoted or not, or null.
func (d *Days) UnmarshalJSON(data []byte) error {
	err := d.Text.UnmarshalJSON(data)
	d.Missing = strings.TrimSpace(string(d.Text)) == ""
	return err
}

// MarshalJSON writes a number wherever the label holds one.
func (d Days) MarshalJSON() ([]byte, error) {
	if d.Missing {
		return []byte("null"), nil
	}
	text := plainDays(string(d.Text))
	if _, err := strconv.Atoi(text); err == nil {
		return []byte(text), nil
	}
	return json.Marshal(text)
}

// plainDays writes 07 and 7.0 as 7, and leaves alone what is no whole number.
func plainDays(text string) string {
	text = strings.TrimSpace(text)
	whole, fraction, _ := strings.Cut(text, ".")
	if days, err := strconv.Atoi(whole); err == nil && strings.Trim(fraction, "0") == "" {
		return strconv.Itoa(days)
	}
	return text
}

// Decode reads one document. An unknown or repeated field is an error, since either would lose a brake.
func Decode[T any](file string, data []byte) (doc T, err error) {
	data, err = yaml11.ToUTF8(data)
	if err != nil {
		return doc, yaml11.Problem(file, err)
	}
	if err := yaml11.CheckValues(data); err != nil {
		return doc, yaml11.Problem(file, err)
	}
	at := func(offset int64, message string) error {
		line := 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
		return problem.New(problem.Pos{File: file, Line: line}, "", "%s", strings.TrimSuffix(message+"; "+problem.Stray(data, line), "; "))
	}
	// What a failed command leaves in a pipe must not read as "none".
	if text := string(bytes.TrimSpace(data)); text == "" || text == "null" {
		return doc, at(0, "the input is empty; want "+shape(reflect.TypeFor[T]()))
	}
	err = json.Unmarshal(data, &doc)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return doc, at(e.Offset, "not JSON: "+e.Error())
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return doc, at(e.Offset, strings.TrimPrefix(fmt.Sprintf("%s: want %s, found %s", e.Field, shape(e.Type), e.Value), ": "))
	}
	if err != nil {
		return doc, fmt.Errorf("%s: %w", file, err)
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	if err := checkValue(tokens, reflect.TypeFor[T]()); err != nil {
		return doc, at(tokens.InputOffset(), err.Error())
	}
	return doc, nil
}

func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "an object"
	}
	return "a string"
}

// checkValue walks a value that has been decoded into t, for the mistakes that encoding/json lets pass or gives no line for.
func checkValue(tokens *json.Decoder, t reflect.Type) error {
	if t == reflect.TypeFor[Days]() || t == reflect.TypeFor[Scalar]() {
		return tokens.Decode(new(json.RawMessage))
	}
	token, err := tokens.Token()
	switch token {
	case json.Delim('{'):
		err = checkFields(tokens, t)
	case json.Delim('['):
		for err == nil && tokens.More() {
			err = checkElement(tokens, t.Elem())
		}
	default:
		return err
	}
	if err == nil {
		_, err = tokens.Token()
	}
	return err
}

func checkElement(tokens *json.Decoder, t reflect.Type) error {
	if t.Kind() != reflect.String {
		return checkValue(tokens, t)
	}
	var item string
	if err := tokens.Decode(&item); err != nil {
		return err
	}
	return CheckItems(item)
}

func checkFields(tokens *json.Decoder, t reflect.Type) error {
	var known, seen []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	for tokens.More() {
		token, err := tokens.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		i := slices.Index(known, name)
		if i < 0 {
			return fmt.Errorf("unknown field %q%s", name, problem.Hint(name, known))
		}
		if slices.Contains(seen, name) {
			return fmt.Errorf("the field %q is given twice", name)
		}
		seen = append(seen, name)
		if err := checkValue(tokens, t.Field(i).Type); err != nil {
			return err
		}
	}
	return nil
}
