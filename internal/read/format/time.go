package format

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // Named zones must work on a machine without a zone database.

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

const secondsPerDay = 24 * 60 * 60

// timeType is Date, DateTime or DateTime64.
type timeType struct {
	zone        *time.Location
	first, last time.Time
	precision   int // digits after the seconds
	dateOnly    bool
}

func dateType() columnType {
	return timeType{zone: time.UTC, first: time.Unix(0, 0), last: time.Unix((math.MaxUint16+1)*secondsPerDay, -1), dateOnly: true}.column()
}

func dateTimeType(zoneName string) (columnType, error) {
	zone, err := loadZone(zoneName)
	return timeType{zone: zone, first: time.Unix(0, 0), last: time.Unix(math.MaxUint32+1, -1)}.column(), err
}

func dateTime64Type(arguments string) (columnType, error) {
	digits, zoneName, _ := strings.Cut(arguments, ",")
	precision, ok := parseDigits([]byte(strings.TrimSpace(digits)))
	if !ok || precision > 9 {
		return columnType{}, errType
	}
	zone, err := loadZone(zoneName)
	t := timeType{zone: zone, precision: int(precision), first: time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC), last: time.Date(2300, 1, 1, 0, 0, 0, -1, time.UTC)}
	if precision == 9 {
		t.last = time.Unix(0, math.MaxInt64)
	}
	return t.column(), err
}

func loadZone(quoted string) (*time.Location, error) {
	name := strings.Trim(strings.TrimSpace(quoted), `'"`)
	zone, err := time.LoadLocation(name) // "" is UTC
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%q is not a time zone: use an IANA name such as 'UTC' or 'Europe/Berlin'", name)
	}
	return zone, nil
}

func (t timeType) column() columnType {
	expects := fmt.Sprintf("a real time from %s to %s, as an epoch number, ISO 8601, 2024/01/02 03:04:05, RFC 1123 or 02/Jan/2024:03:04:05 +0000",
		t.first.UTC().Format(time.DateOnly), t.last.UTC().Format(time.DateOnly))
	return columnType{expects: expects, zero: t.append(nil, time.Unix(0, 0)), write: t.write, isTime: !t.dateOnly}
}

func (t timeType) write(dst []byte, f field) ([]byte, bool) {
	text, _ := scalarText(f)
	if f.Kind != jsonscan.Number {
		if moment, ok := parseCalendar(text, t.zone); ok && t.holds(moment) {
			return t.append(dst, moment), true
		}
		// In text these are a date that went wrong, such as 20240230 or 01.02, and no time in 1970.
		if t.dateOnly || len(text) == len("20060102") || len(text) > 1 && text[0] == '0' && text[1] != '.' {
			return dst, false
		}
	}
	moment, ok := t.parseEpoch(text)
	if !ok || !t.holds(moment) {
		return dst, false
	}
	return t.append(dst, moment), true
}

func (t timeType) holds(moment time.Time) bool {
	return !moment.Before(t.first) && !moment.After(t.last)
}

// parseEpoch reads a whole number in the column's precision, or one with a
// decimal point as seconds.
func (t timeType) parseEpoch(text []byte) (time.Time, bool) {
	text, negative := cutSign(text)
	whole, fraction, decimal := bytes.Cut(text, []byte("."))
	n, ok := parseDigits(whole)
	if !ok || n > math.MaxInt64 || decimal && t.dateOnly {
		return time.Time{}, false
	}
	seconds, nanos := int64(n), int64(0)
	switch scale := int64(math.Pow10(t.precision)); {
	case decimal:
		c := cursor{rest: fraction}
		if nanos = int64(c.nanos()); c.failed || len(c.rest) > 0 {
			return time.Time{}, false
		}
	case t.dateOnly:
		seconds = min(seconds, math.MaxUint32) * secondsPerDay
	default:
		seconds, nanos = seconds/scale, seconds%scale*(1e9/scale)
	}
	if seconds = min(seconds, 1<<50); negative { // Far out of range, but time.Time still holds it.
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos), true
}

func (t timeType) append(dst []byte, moment time.Time) []byte {
	start := len(dst) + 1
	dst = moment.UTC().AppendFormat(append(dst, '"'), time.RFC3339)
	if t.dateOnly {
		return append(dst[:start+len(time.DateOnly)], '"')
	}
	if t.precision > 0 {
		dst[len(dst)-1] = '.'
		for i, unit := 0, int(1e8); i < t.precision; i, unit = i+1, unit/10 {
			dst = append(dst, byte('0'+moment.Nanosecond()/unit%10))
		}
		dst = append(dst, 'Z')
	}
	return append(dst, '"')
}
