package format

import (
	"errors"
	"fmt"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/match"
	"github.com/connectfilelog/connect-filelog/internal/read/value"
)

type pattern struct {
	re       *match.Pattern
	captures []int   // the groups that are fields
	groups   *Header // their names, or nil if they go by position
}

func compilePattern(source string, t *table) (*pattern, error) {
	if source == "" {
		return nil, errors.New("format Regexp needs an RE2 expression with named groups")
	}
	if _, err := match.Compile(source); err != nil {
		return nil, err
	}
	// A dot takes the line breaks of a multiline record.
	re, err := match.Compile(`(?s)\A(?:` + source + `)\z`)
	if err != nil {
		return nil, err
	}
	p := &pattern{re: re}
	var names [][]byte
	for i, name := range re.SubexpNames() {
		if name != "" {
			p.captures, names = append(p.captures, i), append(names, []byte(name))
		}
	}
	if names != nil {
		p.groups = &Header{quoted: "of named groups"}
		p.groups.setNames(names, t)
		return p, p.groups.err
	}
	if t == nil || len(t.inputs) != re.NumSubexp() {
		return nil, errors.New("name its groups, as in (?P<level>\\w+), or give it one group for each column")
	}
	for i := range re.NumSubexp() {
		p.captures = append(p.captures, i+1)
	}
	return p, nil
}

func (p *Parser) splitRegexp(record []byte) error {
	found, matched := p.pattern.re.AppendSubmatchIndex(p.captured[:0], record)
	if p.captured = found; !matched {
		return fmt.Errorf("format_regexp does not match all of %s", quote.Text(record))
	}
	for _, group := range p.pattern.captures {
		var f field
		if start := found[2*group]; start >= 0 {
			f = field{Kind: value.Text, Text: record[start:found[2*group+1]]}
		}
		p.fields = append(p.fields, f)
	}
	return nil
}
