package pyjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// maxDigits is Python's own limit on an integer; reading one takes quadratic time.
const maxDigits = 4300

// Unmarshal reads one JSON value as nil, bool, int64 (*big.Int where that is too small),
// float64, string, []any or map[string]any. Unlike Python it refuses NaN and Infinity.
func Unmarshal(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0 {
		return nil, errors.New("invalid JSON: text follows the value")
	}
	return withNumbers(v)
}

func withNumbers(v any) (_ any, err error) {
	switch x := v.(type) {
	case json.Number:
		return number(x)
	case []any:
		for i := range x {
			x[i], err = withNumbers(x[i])
			if err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key := range x {
			x[key], err = withNumbers(x[key])
			if err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

func number(n json.Number) (any, error) {
	if strings.ContainsAny(string(n), ".eE") {
		f, _ := n.Float64() // Out of range gives an infinity, as in Python.
		return f, nil
	}
	if i, err := n.Int64(); err == nil {
		return i, nil
	}
	if len(n) > maxDigits {
		return nil, fmt.Errorf("invalid JSON: an integer has over %d digits", maxDigits)
	}
	i, _ := new(big.Int).SetString(string(n), 10)
	return i, nil
}
