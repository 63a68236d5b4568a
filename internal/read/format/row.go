package format

import (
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

func (p *Parser) appendRow(dst []byte, origin *Origin) ([]byte, error) {
	start, incomplete := len(dst), false
	columns, computes := p.table.columns, p.table.computed != nil
	for i := range columns {
		c := &columns[i]
		var f field
		if c.input >= 0 {
			f = p.row[c.input].field
		} else if c.virtual != notVirtual {
			if f = p.virtualField(c.virtual, origin); len(f.Text) == 0 {
				f.Kind = value.Missing
			}
		}
		dst = append(dst, c.key...)
		from, ok := len(dst), true
		switch {
		case f.Kind == jsonscan.ASCII && (c.kind == nil || c.kind.IsString): // The commonest cases, without the type's calls.
			dst = append(append(append(dst, '"'), f.Text...), '"')
		case f.Kind == value.Text && (c.kind == nil || c.kind.IsString):
			dst = jsonscan.AppendString(dst, f.Text)
		case c.kind == nil && f.Kind == jsonscan.Number:
			dst = append(dst, f.Text...)
		case c.kind == nil:
			dst = jsonscan.AppendString(dst, f.Text)
		case !c.kind.Lacks(&f):
			dst, ok = c.kind.Append(dst, f, origin.Modified)
		case c.expression == nil:
			dst = append(dst, c.fallback...)
		default:
			incomplete = true
		}
		if !ok {
			return dst, c.refusal(f)
		}
		if computes {
			p.cells[i] = dst[from:]
		}
	}
	if incomplete {
		return p.complete(dst, start, origin.Modified)
	}
	return append(dst, '}'), nil
}
