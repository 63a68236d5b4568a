package format

import (
	"fmt"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// bind gives each field to its column.
func (p *Parser) bind() error {
	t, fields := p.table, p.fields
	switch {
	case p.header != nil:
		for n, i := range p.header.columns {
			if i >= 0 {
				p.row[i] = fields[n]
			}
		}
	case p.syntax.layout == fromRecord:
		for n, name := range p.names {
			if i := t.find(name, n); i >= 0 {
				if err := p.give(i, fields[n]); err != nil {
					return err
				}
			}
		}
	default:
		if n := len(t.inputs); len(fields) == n+1 && fields[n].Kind == empty { // ClickHouse allows a last delimiter.
			fields = fields[:n]
		}
		if len(fields) != len(t.inputs) {
			return fmt.Errorf("the record has %d fields, but %d are expected (%s)", len(fields), len(t.inputs), t.inputNames())
		}
		for n, i := range t.inputs {
			p.row[i] = fields[n]
		}
	}
	return nil
}

func (p *Parser) give(i int, f field) error {
	if p.row[i].Kind != missing {
		return fmt.Errorf("column %q is given twice, the second time as %s", p.table.columns[i].name, quote.Text(f.Text))
	}
	p.row[i] = f
	return nil
}

// absent reports whether the column's default applies to f. As in ClickHouse,
// it does to a null, unless the column can hold that.
func (c *column) absent(f *field) bool {
	return f.Kind == missing || f.Kind == empty || f.Kind == jsonscan.Null && !c.kind.nullable
}

func (c *column) appendValue(dst []byte, f field) ([]byte, error) {
	dst, ok := c.kind.append(dst, f)
	if !ok {
		return dst, fmt.Errorf("column %q: %s is not a valid %s: expected %s", c.name, quote.Text(f.Text), c.kind.name, c.kind.expects)
	}
	return dst, nil
}

func (p *Parser) appendRow(dst []byte, origin *Origin) (_ []byte, err error) {
	start, incomplete := len(dst), false
	for i := range p.table.columns {
		c, f := &p.table.columns[i], &p.row[i]
		dst = append(dst, c.key...)
		from := len(dst)
		switch {
		case c.kind == nil:
			dst = appendVirtual(dst, c.name, origin)
		case f.Kind == jsonscan.ASCII && c.kind.isString: // The commonest case, without two calls.
			dst = append(append(append(dst, '"'), f.Text...), '"')
		case !c.absent(f):
			if dst, err = c.appendValue(dst, *f); err != nil {
				return dst, err
			}
		case c.expression == nil:
			dst = append(dst, c.fallback...)
		default:
			incomplete = true
		}
		if p.table.computed != nil {
			p.cells[i] = dst[from:]
		}
	}
	if incomplete {
		return p.complete(dst, start)
	}
	return append(dst, '}'), nil
}

// complete computes the empty cells of the row at start, and writes it anew.
func (p *Parser) complete(dst []byte, start int) (_ []byte, err error) {
	t := p.table
	for _, i := range t.computed {
		if len(p.cells[i]) > 0 {
			continue
		}
		row := make(map[string]any, len(t.columns[i].uses))
		for _, used := range t.columns[i].uses {
			if s := (jsonscan.Scanner{Data: p.cells[used]}); len(s.Data) > 0 {
				row[t.columns[used].name] = decode(s.Value(), t.columns[used].kind != nil && t.columns[used].kind.isFloat)
			}
		}
		grown, err := t.columns[i].compute(p.scratch, row)
		if err != nil {
			return dst, err
		}
		p.cells[i] = p.keep(grown)
	}
	end := len(dst)
	for i := range t.columns {
		dst = append(append(dst, t.columns[i].key...), p.cells[i]...)
	}
	return append(append(dst[:start], dst[end:]...), '}'), nil
}
