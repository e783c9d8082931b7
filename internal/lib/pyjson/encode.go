// Package pyjson reads and writes JSON as Python's json module does with sort_keys,
// byte for byte, so that stored values and hashes agree with those Python wrote.
package pyjson

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// maxDepth turns a value that contains itself into an error.
const maxDepth = 1000

// Marshal writes v with sorted keys, ASCII only, and the separators ", " and ": ".
// Structs follow their json tags (name, "-", omitempty, omitzero). Nil maps and slices are null.
func Marshal(v any) ([]byte, error) { return encode(v, ", ", ": ") }

// Compact is Marshal without spaces.
func Compact(v any) ([]byte, error) { return encode(v, ",", ":") }

// Float returns Python's repr of f.
func Float(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 0):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(f), "+"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

type encoder struct {
	out          []byte
	comma, colon string
}

func encode(v any, comma, colon string) ([]byte, error) {
	e := encoder{comma: comma, colon: colon}
	if err := e.value(reflect.ValueOf(v), 0); err != nil {
		return nil, err
	}
	return e.out, nil
}

func (e *encoder) write(s string) { e.out = append(e.out, s...) }

func (e *encoder) value(v reflect.Value, depth int) error {
	if depth > maxDepth {
		return errors.New("the value is nested too deeply to write as JSON")
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if k := v.Kind(); !v.IsValid() || (k == reflect.Pointer || k == reflect.Map || k == reflect.Slice) && v.IsNil() {
		e.write("null")
		return nil
	}
	switch x := v.Interface().(type) {
	case *big.Int:
		e.write(x.String())
		return nil
	case json.Number:
		return e.rewrite([]byte(x), depth)
	case json.Marshaler, encoding.TextMarshaler, []byte:
		data, err := json.Marshal(x)
		if err != nil {
			return err
		}
		return e.rewrite(data, depth)
	}
	return e.plain(v, depth)
}

func (e *encoder) rewrite(data []byte, depth int) error {
	v, err := Unmarshal(data)
	if err != nil {
		return err
	}
	return e.value(reflect.ValueOf(v), depth)
}

func (e *encoder) plain(v reflect.Value, depth int) error {
	switch k := v.Kind(); {
	case k == reflect.String:
		e.text(v.String())
	case k == reflect.Bool:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case v.CanInt():
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	case v.CanUint():
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	case v.CanFloat():
		e.write(strings.Replace(strings.Replace(Float(v.Float()), "inf", "Infinity", 1), "nan", "NaN", 1))
	case k == reflect.Pointer:
		return e.value(v.Elem(), depth+1)
	case k == reflect.Slice || k == reflect.Array:
		return e.list(v, depth)
	case k == reflect.Struct:
		return e.object(fields(v), depth)
	case k == reflect.Map && v.Type().Key().Kind() == reflect.String:
		members := make(map[string]reflect.Value, v.Len())
		for key, member := range v.Seq2() {
			members[key.String()] = member
		}
		return e.object(members, depth)
	default:
		return fmt.Errorf("a %s cannot be written as JSON", v.Type())
	}
	return nil
}

func (e *encoder) list(v reflect.Value, depth int) error {
	e.write("[")
	for i := range v.Len() {
		if i > 0 {
			e.write(e.comma)
		}
		if err := e.value(v.Index(i), depth+1); err != nil {
			return err
		}
	}
	e.write("]")
	return nil
}

func (e *encoder) object(members map[string]reflect.Value, depth int) error {
	e.write("{")
	// The byte order of UTF-8 is the order of code points.
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			e.write(e.comma)
		}
		e.text(key)
		e.write(e.colon)
		if err := e.value(members[key], depth+1); err != nil {
			return err
		}
	}
	e.write("}")
	return nil
}

func (e *encoder) text(s string) {
	e.write(`"`)
	for _, r := range s {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' {
			e.out = append(e.out, byte(r))
		} else if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
			e.out = append(e.out, '\\', `"\bfnrt`[i])
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				e.out = fmt.Appendf(e.out, `\u%04x`, unit)
			}
		}
	}
	e.write(`"`)
}

// fields lists a struct's members by JSON name; its own hide those of embedded structs.
func fields(v reflect.Value) map[string]reflect.Value {
	all, own := map[string]reflect.Value{}, map[string]reflect.Value{}
	for i := range v.NumField() {
		field, value := v.Type().Field(i), v.Field(i)
		tag := strings.Split(field.Tag.Get("json"), ",")
		switch name := tag[0]; {
		case name == "" && field.Anonymous && reflect.Indirect(value).Kind() == reflect.Struct:
			maps.Copy(all, fields(reflect.Indirect(value)))
		case name == "" && field.Anonymous && value.Kind() == reflect.Pointer && value.IsNil():
		case name == "-" || !field.IsExported() || omitted(value, tag[1:]):
		case name == "":
			own[field.Name] = value
		default:
			own[name] = value
		}
	}
	maps.Copy(all, own)
	return all
}

func omitted(v reflect.Value, options []string) bool {
	if slices.Contains(options, "omitzero") && v.IsZero() {
		return true
	}
	if !slices.Contains(options, "omitempty") || v.Kind() == reflect.Struct {
		return false
	}
	if k := v.Kind(); k == reflect.Map || k == reflect.Slice || k == reflect.Array {
		return v.Len() == 0
	}
	return v.IsZero()
}
