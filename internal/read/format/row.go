package format

import (
	"bytes"
	"fmt"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
	"github.com/connectfilelog/connect-filelog/internal/read/value"
)

// binding is the field that a record has for an input.
type binding struct {
	field
	distance distance
	// rival is a second field at the same distance. That is an error unless a nearer one comes.
	rival bool
}

// bind gives each field to its input.
func (p *Parser) bind() error {
	t, fields := p.table, p.fields
	switch {
	case p.header != nil:
		for i, n := range p.header.fieldOf {
			if 0 <= n && n < len(fields) {
				p.row[i].field = fields[n]
			}
		}
	case p.syntax.layout == fromRecord:
		for n, name := range p.names {
			if i, d := t.find(name, n); i >= 0 {
				p.give(i, fields[n], d)
			}
		}
		return p.checkRivals()
	case p.syntax.family == commaSeparated && len(fields) == t.width && t.width > len(t.inputs):
		p.gatherTuples()
	default:
		n := len(t.inputs)
		lastDelimiter := len(fields) == n+1 && fields[n].Kind == value.Empty // ClickHouse allows that.
		if len(fields) != n && !lastDelimiter && !p.anyCount {
			return fmt.Errorf("the record has %d fields, but %d are expected (%s)%s", len(fields), n, t.inputNames(), p.delimiterAdvice())
		}
		for i := range min(n, len(fields)) {
			p.row[i].field = fields[i]
		}
	}
	return nil
}

func (p *Parser) give(i int, f field, d distance) {
	switch b := &p.row[i]; {
	case b.Kind == value.Missing || d < b.distance:
		*b = binding{field: f, distance: d}
	case d == b.distance:
		b.field, b.rival, p.hasRivals = f, true, true
	}
}

func (p *Parser) checkRivals() error {
	for i := 0; p.hasRivals && i < len(p.row); i++ {
		if p.row[i].rival {
			return fmt.Errorf("column %q is given twice, the second time as %s", p.table.inputs[i].name, quote.Text(p.row[i].Text))
		}
	}
	return nil
}

func (c *column) refusal(f field) error {
	return fmt.Errorf("column %q: %w", c.Name, c.kind.Refusal(f))
}

// cell is where a column's value lies in the row that is being written. Unlike
// a slice, it costs the garbage collector nothing. It is empty until it is computed.
type cell struct{ from, to int }

func (c cell) isEmpty() bool { return c.from == c.to }

func (c cell) in(row []byte) []byte { return row[c.from:c.to] }

func (p *Parser) appendRow(dst, record []byte, origin *Origin) ([]byte, error) {
	incomplete, columns := false, p.table.columns
	if p.table.virtuals != 0 {
		p.setVirtuals(origin)
	}
	if p.survey != nil {
		p.survey.noteRow(p, record)
	}
	for i := range columns {
		c := &columns[i]
		f := p.fieldOf(c)
		dst = append(dst, c.key...)
		from, ok := len(dst), true
		switch isText := c.kind == nil || c.kind.IsString; {
		case isText && f.Kind == jsonscan.ASCII: // The commonest cases go without the type's calls.
			dst = append(append(append(dst, '"'), f.Text...), '"')
		case isText && f.Kind == value.Text:
			dst = jsonscan.AppendString(dst, f.Text)
		case c.kind == nil && f.Kind == jsonscan.Number:
			dst = append(dst, f.Text...)
		case c.kind == nil:
			dst = append(dst, `""`...)
		case c.kind.Lacks(f):
			dst, incomplete = append(dst, c.fallback...), incomplete || c.expression != nil
		case c.kind.IsTime:
			dst, ok = p.lastTimes[i].append(dst, c.kind, f, origin.Modified)
		default:
			dst, ok = c.kind.Append(dst, *f, origin.Modified)
		}
		if !ok {
			return dst, c.refusal(*f)
		}
		p.cells[i] = cell{from, len(dst)}
	}
	if incomplete {
		return p.complete(dst, origin.Modified)
	}
	return append(dst, '}'), nil
}

var missing field

func (p *Parser) fieldOf(c *column) *field {
	switch {
	case c.input >= 0:
		return &p.row[c.input].field
	case c.virtual != notVirtual:
		return &p.virtuals[c.virtual]
	}
	return &missing
}

// lastTime is what a column's last time became. In a busy log, many rows in a row have the same.
type lastTime struct {
	kind       jsonscan.Kind
	text, json []byte
	modified   int64
}

func (l *lastTime) append(dst []byte, kind *value.Type, f *field, modified int64) ([]byte, bool) {
	if l.kind == f.Kind && l.modified == modified && bytes.Equal(l.text, f.Text) {
		return append(dst, l.json...), true
	}
	out, ok := kind.Append(dst, *f, modified)
	if ok {
		l.kind, l.modified = f.Kind, modified
		l.text = append(l.text[:0], f.Text...)
		l.json = append(l.json[:0], out[len(dst):]...)
	}
	return out, ok
}
