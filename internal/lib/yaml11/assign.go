package yaml11

import (
	"encoding"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"drover/internal/lib/problem"
)

var curlyQuoted = regexp.MustCompile("^[" + problem.CurlyQuotes + "][^" + problem.CurlyQuotes + "]*[" + problem.CurlyQuotes + "]$")

var (
	decimalPattern = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	daysPattern    = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)d([0-9].*)?$`)
)

// scalar decodes into a type that is written as one scalar.
func (d *decoder) scalar(n *Node, v reflect.Value, at site) bool {
	want, assign := assignerFor(v)
	switch {
	case assign == nil:
		return d.fail(at, "cannot decode into %s", v.Type())
	case !n.IsScalar():
		return d.mismatch(at, want, n)
	case n.Style == Plain && curlyQuoted.MatchString(n.Text):
		return d.fail(at, "the value is in curly quotes, which would count as part of it; use straight ones")
	}
	if err := assign(n, v); err != nil {
		return d.fail(at, "%v", err)
	}
	return true
}

// assignerFor returns what v takes, in words, and the function that sets it.
func assignerFor(v reflect.Value) (string, func(*Node, reflect.Value) error) {
	switch target := v.Addr().Interface().(type) {
	case *time.Duration:
		return "a duration", assignDuration
	case *time.Time:
		return "a time", assignTime
	case encoding.TextUnmarshaler:
		return "text", func(n *Node, _ reflect.Value) error { return target.UnmarshalText([]byte(n.Text)) }
	}
	switch {
	case v.Kind() == reflect.String:
		return "text", assignString
	case v.Kind() == reflect.Bool:
		return "true or false", assignBool
	case v.CanInt() || v.CanUint():
		return "a whole number", assignInt
	case v.CanFloat():
		return "a number", assignFloat
	}
	return "", nil
}

func unexpected(want, text string) error {
	return fmt.Errorf("expected %s, found %.60q", want, text)
}

func assignString(n *Node, v reflect.Value) error {
	v.SetString(n.Text)
	return nil
}

func assignBool(n *Node, v reflect.Value) error {
	value, ok := parseBool(n.Text)
	if !ok {
		return unexpected("true or false", n.Text)
	}
	v.SetBool(value)
	return nil
}

// number returns the finite number that a node holds. Text counts as decimal.
func number(n *Node) (*big.Float, bool) {
	switch value := n.Value().(type) {
	case int64:
		return new(big.Float).SetInt64(value), true
	case *big.Int:
		return new(big.Float).SetInt(value), true
	case float64:
		return finite(value)
	case string:
		if len(value) > maxNumberLength || !decimalPattern.MatchString(value) {
			return nil, false
		}
		if whole, ok := new(big.Int).SetString(value, 10); ok {
			return new(big.Float).SetInt(whole), true
		}
		return finite(floatValue(value))
	}
	return nil, false
}

func finite(value float64) (*big.Float, bool) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil, false
	}
	return big.NewFloat(value), true
}

func assignInt(n *Node, v reflect.Value) error {
	value, ok := number(n)
	if !ok || !value.IsInt() {
		return unexpected("a whole number", n.Text)
	}
	switch whole, _ := value.Int(nil); {
	case v.CanInt() && whole.IsInt64() && !v.OverflowInt(whole.Int64()):
		v.SetInt(whole.Int64())
	case v.CanUint() && whole.IsUint64() && !v.OverflowUint(whole.Uint64()):
		v.SetUint(whole.Uint64())
	default:
		return fmt.Errorf("the number %.60s is out of range", n.Text)
	}
	return nil
}

func assignFloat(n *Node, v reflect.Value) error {
	value, ok := number(n)
	if !ok {
		return unexpected("a number", n.Text)
	}
	rounded, _ := value.Float64()
	if math.IsInf(rounded, 0) || v.OverflowFloat(rounded) {
		return fmt.Errorf("the number %.60s is out of range", n.Text)
	}
	v.SetFloat(rounded)
	return nil
}

func assignDuration(n *Node, v reflect.Value) error {
	value, err := ParseDuration(n.Text)
	if err == nil {
		v.SetInt(int64(value))
	}
	return err
}

// ParseDuration is time.ParseDuration with days of 24 hours in front: 2d, 1.5d, 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	days, rest := 0.0, text
	if match := daysPattern.FindStringSubmatch(text); match != nil {
		days, _ = strconv.ParseFloat(match[1], 64) // Too many digits give infinity, refused below.
		rest = "0" + match[2]
	}
	value, err := time.ParseDuration(rest)
	whole := math.Round(days * float64(24*time.Hour))
	if err != nil || whole+float64(value) >= math.MaxInt64 {
		return 0, unexpected("a duration such as 90m, 12h or 2d", text)
	}
	return time.Duration(whole) + value, nil
}

// assignTime takes a time without a zone to be in UTC, as YAML does.
func assignTime(n *Node, v reflect.Value) error {
	value, err := ParseTime(n.Text, time.UTC)
	if err == nil {
		v.Set(reflect.ValueOf(value))
	}
	return err
}

// ParseTime reads a date or a time. One that names no zone is on the clocks of the given one.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{
		time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
		"2006-01-02 15:04:05 Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02 15:04Z07:00",
	} {
		if value, err := time.ParseInLocation(layout, text, zone); err == nil {
			return value, nil
		}
	}
	return time.Time{}, unexpected("a time such as 2026-03-01 or 2026-03-01T09:00:00Z", text)
}
