package prometheus

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Sample is the value of one series. It may be NaN or infinite.
type Sample struct {
	Labels map[string]string
	Value  float64
}

type reply struct {
	Status, Error string
	Warnings      []string
	Data          struct {
		ResultType string
		Result     json.RawMessage
	}
}

type series struct {
	Metric map[string]string
	// Value is a time, and then the number as text.
	Value [2]any
}

// reasonIn returns the server's words in a refusal, which may also be a proxy's page.
func reasonIn(body []byte) string {
	var r reply
	_ = json.Unmarshal(body, &r)
	return r.Error
}

func samplesIn(body []byte) ([]Sample, error) {
	var r reply
	var result []series
	err := json.Unmarshal(body, &r)
	switch {
	case err != nil:
	case r.Status != "success":
		return nil, errors.New(cmp.Or(r.Error, "the query did not succeed"))
	case len(r.Warnings) > 0:
		// This is how Thanos reports a store that did not answer; its clusters would look healthy.
		return nil, errors.New("the result may be partial: " + strings.Join(r.Warnings, "; "))
	case r.Data.ResultType == "vector":
		err = json.Unmarshal(r.Data.Result, &result)
	case r.Data.ResultType == "scalar":
		result = make([]series, 1)
		err = json.Unmarshal(r.Data.Result, &result[0].Value)
	default:
		return nil, fmt.Errorf("the result is of type %q, not a vector or a scalar", r.Data.ResultType)
	}
	if err != nil {
		return nil, fmt.Errorf("unreadable reply: %w", err)
	}
	samples := make([]Sample, len(result))
	for i, s := range result {
		text, _ := s.Value[1].(string)
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, fmt.Errorf("the value of the series %v is not a number", s.Metric)
		}
		samples[i] = Sample{s.Metric, value}
	}
	return samples, nil
}
