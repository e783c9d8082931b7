package cron

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

const (
	digits       = "0123456789"
	monthNames   = "jan feb mar apr may jun jul aug sep oct nov dec"
	weekdayNames = "sun mon tue wed thu fri sat"
	otherSunday  = 7
)

// field is one of the five positions. Its bounds are inclusive, and its names start at min.
type field struct {
	name     string
	min, max int
	names    string
}

// item reads one entry of a comma list into a bit set, with a note if it is odd.
func (f field) item(text string) (set uint64, note string, err error) {
	span, stepText, stepped := strings.Cut(text, "/")
	step := 1
	if stepped {
		n, err := strconv.ParseUint(stepText, 10, 30)
		if err != nil || n == 0 {
			return 0, "", fmt.Errorf("%q: the step must be a number above 0", text)
		}
		step = int(n)
	}
	if span == "*" {
		return f.every(f.min, f.max, step), "", nil
	}
	from, to, ranged := strings.Cut(span, "-")
	low, err := f.value(from)
	if err != nil {
		return 0, "", err
	}
	switch {
	case ranged:
		return f.between(low, from, to, step)
	case !stepped:
		return 1 << low, "", nil
	case low == f.max:
		return f.every(f.min, f.max, step), fmt.Sprintf("starts at the last value, and so means */%d", step), nil
	}
	return f.every(low, f.max, step), "", nil
}

// between reads the range from-to, whose first end has the value low.
func (f field) between(low int, from, to string, step int) (set uint64, note string, err error) {
	high, err := f.value(to)
	switch {
	case err != nil:
		return 0, "", err
	case low < high:
		return f.every(low, high, step), "", nil
	case low > high:
		return f.wrapped(low, high, step), "", nil
	case isOtherSunday(from) != isOtherSunday(to):
		// 0-7 runs from one Sunday to the next.
		return f.every(f.min, f.max, step), "", nil
	}
	return 1 << low, fmt.Sprintf("is read as %s alone; qontract-reconcile reads it as *", from), nil
}

// wrapped is a range over the end of the field, such as 22-2.
func (f field) wrapped(low, high, step int) uint64 {
	set := f.every(low, f.max, step)
	// croniter does not carry the step evenly over the end; schedules keep the times that they had there.
	restart := f.min
	if left := f.max - (bits.Len64(set) - 1); step > left+1 {
		restart += step - left
	}
	return set | f.every(restart, high, step)
}

func (field) every(low, high, step int) uint64 {
	var set uint64
	for n := low; n <= high; n += step {
		set |= 1 << n
	}
	return set
}

func (f field) value(text string) (int, error) {
	names := strings.Fields(f.names)
	if i := slices.Index(names, text); i >= 0 {
		return f.min + i, nil
	}
	if f.names == weekdayNames && isOtherSunday(text) {
		return 0, nil
	}
	if n, err := strconv.Atoi(text); err == nil && isNumber(text) && n >= f.min && n <= f.max {
		return n, nil
	}
	if len(names) > 0 {
		return 0, fmt.Errorf("%q is not %d to %d or %s to %s", text, f.min, f.max, names[0], names[len(names)-1])
	}
	return 0, fmt.Errorf("%q is not %d to %d", text, f.min, f.max)
}

func isOtherSunday(text string) bool {
	n, err := strconv.ParseUint(text, 10, 8)
	return err == nil && n == otherSunday
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, digits) == "" }
