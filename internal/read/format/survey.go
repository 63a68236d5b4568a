package format

import (
	"bytes"
	"slices"
	"sync"

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
	"github.com/connectfilelog/connect-filelog/internal/read/match"
	"github.com/connectfilelog/connect-filelog/internal/read/value"
)

// Survey notes what the records of a trial run did not bear out.
type Survey struct {
	table *table
	start *match.Pattern

	mu      sync.Mutex
	rows    bool
	filled  map[int]bool
	fields  []string
	started bool
}

// Survey makes f note what it parses, which is slow. start is the multiline
// start_pattern, or nil. It must be called before f is used.
func (f *Format) Survey(start *match.Pattern) *Survey {
	f.survey = &Survey{table: f.table, start: start, filled: map[int]bool{}}
	return f.survey
}

func (s *Survey) noteRecord(record []byte) {
	first, _, _ := bytes.Cut(record, []byte("\n"))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = s.started || s.start != nil && s.start.Match(first)
}

func (s *Survey) noteRow(p *Parser, record []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.rows {
		s.rows, s.fields = true, p.fieldNames(record)
	}
	for i := range s.table.columns {
		if p.fieldOf(&s.table.columns[i]).Kind != value.Missing {
			s.filled[i] = true
		}
	}
}

// fieldNames returns those of the record that was split last, or some of them.
func (p *Parser) fieldNames(record []byte) (names []string) {
	const most = 30
	all := p.names
	if p.header != nil {
		all = p.header.names
	}
	if s := (jsonscan.Scanner{Data: record, Lax: true}); p.syntax.family == jsonObject {
		for more := s.Enter('{'); more; more = s.Next('{') {
			all = append(all, s.Key().Text)
			s.Value()
		}
	}
	for _, name := range all[:min(most, len(all))] {
		names = append(names, string(name))
	}
	return names
}

// Fields returns the names of a record's fields, if the format has names.
func (s *Survey) Fields() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.fields)
}

// Started reports whether any record began with a match of the start_pattern.
func (s *Survey) Started() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.started
}

// Unfilled returns the columns for which no record had a field, once any
// record could be split into fields.
func (s *Survey) Unfilled() (columns []Column) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := 0; s.rows && i < len(s.table.columns); i++ {
		if c := &s.table.columns[i]; c.Materialized == nil && !c.Optional && !s.filled[i] {
			columns = append(columns, c.Column)
		}
	}
	return columns
}
