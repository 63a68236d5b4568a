package timestamp

import "bytes"

// calendar reads any of the spellings that need no layout.
func (c *cursor) calendar(r *reading) {
	length := len(c.rest)
	if c.atLetter() && c.name(weekdays) > 0 {
		c.skip(",")
		c.expect(" ")
	}
	if c.atLetter() {
		c.monthFirst(r)
		return
	}
	c.date(r)
	if c.skip("Tt :") || length == len("20060102150405") && len(c.rest) == len("150405") {
		if c.clock(r); len(c.rest) > 0 {
			c.skip(" ")
			c.zone(r)
		}
	}
	if r.hasOffset && c.skip(" ") {
		c.goSuffix()
	}
}

func (c *cursor) date(r *reading) {
	if len(c.rest) > 3 && (c.rest[3] > '9' || c.rest[1] == ' ' || c.rest[2] == ' ') { // 02 Jan 2024 or 02/Jan/2024
		r.day = c.number(1, 2, 31)
		c.expect(" /-")
		r.month = c.name(months)
		c.expect(" /-")
		r.year = c.number(4, 4, 9999)
		return
	}
	if r.year = c.number(4, 4, 9999); !c.skip("-/") {
		r.month, r.day = c.number(2, 2, 12), c.number(2, 2, 31)
		return
	}
	r.month = c.number(1, 2, 12)
	c.expect("-/")
	r.day = c.number(1, 2, 31)
}

// monthFirst reads syslog's "Mar  5 06:07:08". C adds the year to that, and
// date(1) puts the zone before the year.
func (c *cursor) monthFirst(r *reading) {
	r.month = c.name(months)
	c.expect(" ")
	r.day = c.number(1, 2, 31)
	c.expect(" ")
	c.require(len(c.rest) > 2 && c.rest[2] == ':') // "Mar 5 2025" is not 20:25.
	c.clock(r)
	if c.skip(" ") && !c.atDigit() {
		c.zone(r)
		c.skip(" ")
	}
	if r.lacksYear = len(c.rest) == 0; !r.lacksYear {
		r.year = c.number(4, 4, 9999)
	}
}

func (c *cursor) clock(r *reading) {
	r.seconds = 3600 * c.number(2, 2, 23)
	c.skip(":")
	r.seconds += 60 * c.number(2, 2, 59)
	if c.skip(":") || c.atDigit() {
		if r.seconds += c.number(2, 2, 59); c.skip(".,") {
			r.nanos = c.nanos()
		}
	}
}

// goSuffix passes over what Go prints after an offset: the zone's name, which
// may be a number, and a reading of the monotonic clock such as m=+0.004.
func (c *cursor) goSuffix() {
	if c.atSign() {
		c.offset()
	} else {
		c.require(len(c.letters()) >= len("UTC")) // Never AM or PM.
	}
	if c.skip(" ") {
		c.require(c.word("m=") && c.skip("+-"))
		c.rest = bytes.TrimLeft(c.rest, "0123456789.")
	}
}
