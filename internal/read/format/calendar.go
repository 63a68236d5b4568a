package format

import (
	"bytes"
	"strings"
	"time"
)

// cursor reads the parts of a time. Trying time.Parse with each layout in turn
// would cost several times the rest of a row.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) atDigit() bool {
	return len(c.rest) > 0 && c.rest[0]-'0' <= 9
}

// skip takes the next byte if it is one of set.
func (c *cursor) skip(set string) bool {
	for i := range len(set) {
		if len(c.rest) > 0 && c.rest[0] == set[i] {
			c.rest = c.rest[1:]
			return true
		}
	}
	return false
}

func (c *cursor) expect(set string) {
	c.failed = !c.skip(set) || c.failed
}

// number reads from least to most digits, for a value up to highest.
func (c *cursor) number(least, most, highest int) (n int) {
	digits := 0
	for ; digits < most && c.atDigit(); digits++ {
		n, c.rest = n*10+int(c.rest[0]-'0'), c.rest[1:]
	}
	c.failed = c.failed || digits < least || n > highest
	return n
}

// nanos reads the digits after a decimal point.
func (c *cursor) nanos() (n int) {
	c.failed = c.failed || !c.atDigit()
	for unit := int(1e8); c.atDigit(); unit /= 10 {
		n += unit * c.number(1, 1, 9)
	}
	return n
}

// name reads one of the three-letter names, and returns its number from 1.
func (c *cursor) name(names string) int {
	for i := 0; i < len(names) && len(c.rest) >= 3; i += 3 {
		if strings.EqualFold(names[i:i+3], string(c.rest[:3])) {
			c.rest = c.rest[3:]
			return i/3 + 1
		}
	}
	return 0
}

func (c *cursor) date() (year, month, day int) {
	if c.name("MonTueWedThuFriSatSun") > 0 {
		c.expect(",")
		c.expect(" ")
	}
	if len(c.rest) > 3 && c.rest[3] > '9' { // 02 Jan 2024 or 02/Jan/2024
		day = c.number(1, 2, 31)
		c.expect(" /")
		month = c.name("JanFebMarAprMayJunJulAugSepOctNovDec")
		c.expect(" /")
		return c.number(4, 4, 9999), month, day
	}
	if year = c.number(4, 4, 9999); !c.skip("-/") {
		return year, c.number(2, 2, 12), c.number(2, 2, 31)
	}
	month = c.number(1, 2, 12)
	c.expect("-/")
	return year, month, c.number(1, 2, 31)
}

func (c *cursor) clock() (seconds, nanos int) {
	seconds = 3600 * c.number(2, 2, 23)
	c.skip(":")
	seconds += 60 * c.number(2, 2, 59)
	if c.skip(":") || c.atDigit() {
		if seconds += c.number(2, 2, 59); c.skip(".,") {
			nanos = c.nanos()
		}
	}
	return seconds, nanos
}

// offset reads a zone, as seconds east of UTC. Names such as CST stand for
// several, so only those of UTC are known.
func (c *cursor) offset() (seconds int) {
	c.skip(" ")
	if c.skip("Zz") || c.name("GMTUTC") > 0 && len(c.rest) == 0 {
		return 0
	}
	west := bytes.HasPrefix(c.rest, []byte("-"))
	c.expect("+-")
	if seconds = 3600 * c.number(2, 2, 23); c.skip(":") || c.atDigit() {
		seconds += 60 * c.number(2, 2, 59)
	}
	if west {
		return -seconds
	}
	return seconds
}

// parseCalendar reads a date, with or without a time of day and a zone.
func parseCalendar(text []byte, zone *time.Location) (time.Time, bool) {
	c := cursor{rest: text}
	year, month, day := c.date()
	seconds, nanos, zoned := 0, 0, false
	if c.skip("Tt :") || len(text) == len("20060102150405") && len(c.rest) == len("150405") {
		if seconds, nanos = c.clock(); len(c.rest) > 0 {
			seconds, zoned = seconds-c.offset(), true
		}
	}
	if c.failed || len(c.rest) > 0 || month == 0 {
		return time.Time{}, false
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	unix := midnight.Unix() + int64(seconds)
	if !zoned && zone != time.UTC {
		unix = fromLocal(unix, zone)
	}
	return time.Unix(unix, int64(nanos)), midnight.Day() == day
}

// fromLocal converts a wall clock's reading. Where a change of offset repeats
// or skips it, this gives the earlier moment, as ClickHouse does.
func fromLocal(wall int64, zone *time.Location) int64 {
	offsetAt := func(unix int64) int64 {
		_, offset := time.Unix(unix, 0).In(zone).Zone()
		return int64(offset)
	}
	before, after := offsetAt(wall-secondsPerDay), offsetAt(wall+secondsPerDay)
	if before == after || offsetAt(wall-before) == before {
		return wall - before
	}
	return wall - after
}
