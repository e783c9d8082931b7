// Package cron reads five-field schedules as croniter does with day_or=False:
// the day of the month and the day of the week must both match.
package cron

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// maxLength is far above a schedule that spells out every value.
const maxLength = 1024

// Schedule is a parsed cron expression. It is immutable.
type Schedule struct {
	text  string
	notes []string

	// Bit n stands for the value n; Sunday is weekday 0.
	minutes, hours, days, months, weekdays uint64

	lastDay bool // L in the day of the month
	workday int  // the 15 of 15W, or 0
	// nth has, for each weekday, bit n for its nth turn in the month and lastTurn for its last.
	nth [7]uint8
}

const lastTurn = 1 << 0

// String returns the text as it was written.
func (s *Schedule) String() string { return s.text }

// Notes describes the parts of the schedule that may not mean what they seem to.
func (s *Schedule) Notes() []string { return slices.Clone(s.notes) }

// Parse reads a schedule of five fields, or a shorthand such as @daily.
func Parse(text string) (*Schedule, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("longer than %d characters", maxLength)
	}
	parts := strings.Fields(expandShorthand(strings.ToLower(strings.TrimSpace(text))))
	if len(parts) != 5 {
		return nil, fmt.Errorf("want 5 fields (minute, hour, day of month, month, day of week), found %d", len(parts))
	}
	s := &Schedule{text: text}
	var errs [5]error
	s.minutes, errs[0] = s.list(field{name: "minute", max: 59}, parts[0])
	s.hours, errs[1] = s.list(field{name: "hour", max: 23}, parts[1])
	errs[2] = s.parseDays(parts[2])
	s.months, errs[3] = s.list(field{name: "month", min: 1, max: 12, names: monthNames}, parts[3])
	errs[4] = s.parseWeekdays(parts[4])
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	if _, fires := s.nextWall(0); !fires {
		s.notes = append(s.notes, "no date matches it, so it never fires")
	}
	return s, nil
}

func expandShorthand(text string) string {
	switch text {
	case "@hourly":
		return "0 * * * *"
	case "@daily", "@midnight":
		return "0 0 * * *"
	case "@weekly":
		return "0 0 * * 0"
	case "@monthly":
		return "0 0 1 * *"
	case "@yearly", "@annually":
		return "0 0 1 1 *"
	}
	return text
}

func (s *Schedule) list(f field, text string) (uint64, error) {
	var set uint64
	for item := range strings.SplitSeq(text, ",") {
		values, note, err := f.item(item)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", f.name, err)
		}
		if note != "" {
			s.notes = append(s.notes, f.name+" "+item+" "+note)
		}
		set |= values
	}
	return set, nil
}

func (s *Schedule) parseDays(text string) error {
	f := field{name: "day of month", min: 1, max: 31}
	if text == "?" {
		text = "*"
	}
	if day := strings.Trim(text, "w"); len(day) == len(text)-1 {
		n, err := f.value(day)
		if err != nil {
			return fmt.Errorf("%s: W goes with a single day: %w", f.name, err)
		}
		s.workday = n
		return nil
	}
	for item := range strings.SplitSeq(text, ",") {
		if item == "l" {
			s.lastDay = true
			continue
		}
		set, err := s.list(f, strings.Replace(item, "-l", "-31", 1))
		if err != nil {
			return err
		}
		s.days |= set
	}
	return nil
}

func (s *Schedule) parseWeekdays(text string) error {
	f := field{name: "day of week", max: 6, names: weekdayNames}
	if text == "?" {
		text = "*"
	}
	var plain, counted uint64
	for item := range strings.SplitSeq(text, ",") {
		days, turn, err := cutTurn(item)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		set, err := s.list(f, days)
		if err != nil {
			return err
		}
		if turn == 0 {
			plain |= set
			continue
		}
		counted |= set
		for ; set != 0; set &= set - 1 {
			s.nth[bits.TrailingZeros64(set)] |= turn
		}
	}
	if counted == 0 {
		s.weekdays = plain
		return nil
	}
	if plain&^counted != 0 && plain|counted != f.every(f.min, f.max, 1) {
		return errors.New("day of week: plain days cannot be mixed with days such as 2#1 or L5")
	}
	if plain != 0 {
		s.notes = append(s.notes, "day of week "+text+" fires only on the days with # or L")
	}
	return nil
}

// cutTurn splits 2#1 or L5 into the weekday and its bit in Schedule.nth, which is 0 for a plain item.
func cutTurn(item string) (days string, turn uint8, err error) {
	if day, ok := strings.CutPrefix(item, "l"); ok && isNumber(day) {
		return day, lastTurn, nil
	}
	days, count, ok := strings.Cut(item, "#")
	if !ok {
		return item, 0, nil
	}
	n, err := strconv.ParseUint(count, 10, 8)
	if err != nil || n < 1 || n > 5 {
		return "", 0, fmt.Errorf("%q: the number after # must be 1 to 5", item)
	}
	if strings.ContainsAny(days, "*/") || strings.Contains(days, "-") && strings.ContainsAny(days, digits) {
		return "", 0, fmt.Errorf("%q: # goes with one day, or a range of names such as mon-fri", item)
	}
	return days, 1 << n, nil
}
