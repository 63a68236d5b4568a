package format

import (
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

func checkObject(record []byte) error {
	s := jsonscan.Scanner{Data: record}
	for more := s.Enter('{'); more; more = s.Next('{') {
		s.Key()
		s.Value()
	}
	return s.End()
}

// splitObject gives fields to their columns as it goes. It is only used with columns.
func (p *Parser) splitObject(record []byte) error {
	t, s := p.table, jsonscan.Scanner{Data: record, Lax: true}
	for more, next := s.Enter('{'), 0; more; more = s.Next('{') {
		var i int
		if next < len(t.inputs) && s.SkipKey(t.columns[t.inputs[next]].key[1:]) {
			i = t.inputs[next]
		} else {
			name, _ := scalarText(s.Key())
			i = t.find(name, next)
		}
		value := s.Value()
		if i < 0 {
			continue
		}
		if err := p.give(i, value); err != nil {
			return err
		}
		next = t.columns[i].input + 1
	}
	return s.End()
}

func (p *Parser) splitArray(record []byte) error {
	s := jsonscan.Scanner{Data: record, Lax: p.table != nil}
	for more := s.Enter('['); more && p.room(); more = s.Next('[') {
		p.fields = append(p.fields, s.Value())
	}
	return s.End()
}

// appendCompact appends valid JSON without the white space outside its strings.
func appendCompact(dst, valid []byte) []byte {
	for i := 0; i < len(valid); i++ {
		switch valid[i] {
		case ' ', '\t', '\r', '\n':
		case '"':
			s := jsonscan.Scanner{Data: valid[i:]}
			end := i + len(s.Value().Text) + len(`""`)
			dst, i = append(dst, valid[i:end]...), end-1
		default:
			dst = append(dst, valid[i])
		}
	}
	return dst
}
