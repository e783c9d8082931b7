package cron

import (
	"math/bits"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// searchYears covers the rarest date: 29 February on a given weekday can be 40 years away.
	searchYears = 41
	// weekly has a bit for every seventh day.
	weekly = 1 | 1<<7 | 1<<14 | 1<<21 | 1<<28
)

// Next returns the first time strictly after the given one at which the
// schedule fires on the clocks of zone (UTC if nil), or false if it never does.
// A time that a clock change skips fires at the end of the gap; one that it
// repeats fires only the first time.
func (s *Schedule) Next(after time.Time, zone *time.Location) (time.Time, bool) {
	if zone == nil || zone == time.UTC {
		wall, ok := s.nextWall(after.Unix())
		if !ok {
			return time.Time{}, false
		}
		return time.Unix(wall, 0).UTC(), true
	}
	after = after.In(zone)
	wall, ok := s.nextWall(latestWall(after))
	if !ok {
		return time.Time{}, false
	}
	return reach(after, wall), true
}

// latestWall is the highest reading that the clocks have shown by t, in seconds as if they were UTC's.
func latestWall(t time.Time) int64 {
	wall := t.Unix() + offset(t)
	if start, _ := t.ZoneBounds(); !start.IsZero() {
		before := start.Add(-time.Second)
		wall = max(wall, before.Unix()+offset(before))
	}
	return wall
}

// reach returns the first instant from t on at which the clocks show wall or later.
func reach(t time.Time, wall int64) time.Time {
	for {
		at := time.Unix(wall-offset(t), 0).In(t.Location())
		if at.Before(t) {
			return t
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			return at
		}
		if !end.After(t) {
			// Past the zone's table, ZoneBounds ends a leap year one day early.
			end = end.Add(24 * time.Hour)
		}
		if at.Before(end) {
			return at
		}
		t = end
	}
}

func offset(t time.Time) int64 {
	_, seconds := t.Zone()
	return int64(seconds)
}

// nextWall returns the first matching clock reading after the given one, both in seconds as if UTC's.
func (s *Schedule) nextWall(after int64) (int64, bool) {
	midnight := after - (after%secondsPerDay+secondsPerDay)%secondsPerDay
	minute, today := s.minuteFrom(int(after-midnight)/60 + 1)
	t := time.Unix(midnight, 0).UTC()
	year, month, day := t.Date()
	first := midnight - int64(day-1)*secondsPerDay
	weekday := (int(t.Weekday()) + 35 - (day - 1)) % 7
	from := day
	if !today {
		from++
	}
	for lastYear := year + searchYears; year <= lastYear; {
		length := monthLength(year, month)
		if s.months&(1<<month) != 0 {
			if found, ok := lowest(s.matchingDays(weekday, length), from); ok {
				start := first + int64(found-1)*secondsPerDay
				if start != midnight {
					minute, _ = s.minuteFrom(0)
				}
				return start + int64(minute)*60, true
			}
		}
		first, weekday, from = first+int64(length)*secondsPerDay, (weekday+length)%7, 1
		month++
		if month > time.December {
			year, month = year+1, time.January
		}
	}
	return 0, false
}

// minuteFrom returns the first matching minute of a day, from the given one on.
func (s *Schedule) minuteFrom(from int) (int, bool) {
	hour := from / 60
	if minute, ok := lowest(s.minutes, from%60); ok && s.hours&(1<<hour) != 0 {
		return hour*60 + minute, true
	}
	hour, ok := lowest(s.hours, hour+1)
	return hour*60 + bits.TrailingZeros64(s.minutes), ok
}

// matchingDays returns the days that match in a month that starts on the given weekday.
func (s *Schedule) matchingDays(firstWeekday, length int) uint64 {
	inMonth := uint64(1)<<(length+1) - 2
	days := s.days
	if s.lastDay {
		days |= 1 << length
	}
	if s.workday != 0 {
		days |= 1 << nearestWorkday(min(s.workday, length), firstWeekday, length)
	}
	week := (s.weekdays | s.weekdays<<7) >> firstWeekday & 0x7f
	byWeekday := week * weekly << 1
	if s.weekdays == 0 {
		byWeekday = s.countedDays(firstWeekday, length)
	}
	return days & byWeekday & inMonth
}

func (s *Schedule) countedDays(firstWeekday, length int) uint64 {
	var days uint64
	for weekday, turns := range s.nth {
		first := (weekday-firstWeekday+7)%7 + 1
		if turns&lastTurn != 0 {
			days |= 1 << (first + (length-first)/7*7)
		}
		for turns >>= 1; turns != 0; turns &= turns - 1 {
			days |= 1 << (first + 7*bits.TrailingZeros8(turns))
		}
	}
	return days
}

// nearestWorkday moves a day off the weekend without leaving the month.
func nearestWorkday(day, firstWeekday, length int) int {
	weekday := time.Weekday((firstWeekday + day - 1) % 7)
	switch {
	case weekday == time.Saturday && day == 1:
		return day + 2
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == length:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

func monthLength(year int, month time.Month) int {
	switch {
	case month != time.February:
		return 30 + int(month+month/8)%2
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// lowest returns the smallest member of set that is at least from.
func lowest(set uint64, from int) (int, bool) {
	set >>= from
	return from + bits.TrailingZeros64(set), set != 0
}
