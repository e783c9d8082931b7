package api

import (
	"encoding"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// params binds the names of a URL's query to fields, by pointer, so that the client and the server share one list.
// A field is text, a number, a boolean, a duration, a type with a text form, or a list of one of those.
type params map[string]any

func (p params) and(more params) params {
	all := maps.Clone(p)
	maps.Copy(all, more)
	return all
}

// encode leaves out the fields that are zero.
func (p params) encode() url.Values {
	query := url.Values{}
	for name, pointer := range p {
		switch field := reflect.ValueOf(pointer).Elem(); {
		case field.IsZero():
		case field.Kind() == reflect.Slice:
			for _, item := range field.Seq2() {
				query.Add(name, textOf(item.Interface()))
			}
		default:
			query.Set(name, textOf(field.Interface()))
		}
	}
	return query
}

func textOf(value any) string {
	if t, is := value.(time.Time); is {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// decode refuses a name that it does not know: a misspelt filter or dryRun must not pass for none.
func (p params) decode(rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return problem.Usagef("the query cannot be read: %v", err)
	}
	for name, texts := range query {
		if p[name] == nil {
			return problem.Usagef("there is no parameter %q%s", name, problem.Hint(name, slices.Sorted(maps.Keys(p))))
		}
		field := reflect.ValueOf(p[name]).Elem()
		for _, text := range texts {
			into := field
			if field.Kind() == reflect.Slice {
				field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
				into = field.Index(field.Len() - 1)
			}
			if err := parse(text, into); err != nil {
				return problem.Usagef("%s: %v", name, err)
			}
		}
	}
	return nil
}

func parse(text string, into reflect.Value) (err error) {
	switch field := into.Addr().Interface().(type) {
	case *bool:
		*field, err = strconv.ParseBool(text)
	case *int:
		*field, err = strconv.Atoi(text)
	case *time.Duration:
		*field, err = yaml11.ParseDuration(text)
	case *time.Time:
		*field, err = yaml11.ParseTime(text, time.UTC)
	case encoding.TextUnmarshaler:
		err = field.UnmarshalText([]byte(text))
	default:
		into.SetString(text)
	}
	return err
}

// oneOf refuses a word that is not among the known ones.
func oneOf[T ~string](name string, given, known []T) error {
	for _, word := range given {
		if !slices.Contains(known, word) {
			return problem.Usagef("%s: %q is not one of %v", name, word, known)
		}
	}
	return nil
}
