package format

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// kind is the sort of a field: one of jsonscan's, or one of these.
type kind = jsonscan.Kind

const (
	missing kind = 0
	// text is a field of a text format, with its quotes and escapes removed.
	text = jsonscan.Object + iota
	// escaped is a TSV field with its backslashes, which an Array or Map reads itself.
	escaped
	// empty is a CSV field with nothing in it, not even quotes.
	empty
)

type field = jsonscan.Token

// Origin is what virtual columns take their values from.
type Origin struct {
	Filename, Path, FileID string
	Offset                 int64
	Stream                 string
	Time                   []byte
}

// Parser parses the records of one file. It is not safe for concurrent use.
type Parser struct {
	*Format
	header    *Header // nil where records have none
	delimiter byte

	// These are reused from one record to the next.
	fields  []field
	names   [][]byte
	scratch []byte
	row     []field
	cells   [][]byte
}

// NewParser returns a Parser for a file with this header, from NewHeader.
func (f *Format) NewParser(header *Header) *Parser {
	p := &Parser{Format: f, header: header, delimiter: cmp.Or(f.delimiter, ',')}
	switch {
	case header != nil:
		p.delimiter = header.delimiter
	case f.pattern != nil:
		p.header = f.pattern.groups
	}
	if f.table != nil {
		p.row, p.cells = make([]field, len(f.table.columns)), make([][]byte, len(f.table.columns))
	}
	return p
}

func (p *Parser) isBlank(record []byte) bool {
	switch {
	case record[0] > ' ' && p.syntax.layout != fromHeader || p.syntax == lineSyntax:
		return false
	case p.syntax.layout == fromHeader: // A spreadsheet saves an empty row as delimiters.
		return len(bytes.TrimLeft(record, string([]byte{' ', '\t', p.delimiter}))) == 0
	case p.syntax.layout == fromRecord || p.syntax == arraySyntax:
		return len(bytes.TrimSpace(record)) == 0
	}
	return len(bytes.TrimLeft(record, " ")) == 0
}

// Check tests a record of a Verbatim format.
func (p *Parser) Check(record []byte) error {
	if p.isBlank(record) {
		return ErrBlank
	}
	if p.syntax == objectSyntax {
		return checkObject(record)
	}
	return nil
}

// Append appends the body of a record, which is not empty. After an error,
// what it appended is to be dropped.
func (p *Parser) Append(dst, record []byte, origin *Origin) ([]byte, error) {
	if p.Verbatim() {
		return append(dst, record...), p.Check(record)
	}
	if p.isBlank(record) {
		return dst, ErrBlank
	}
	if p.header != nil && p.header.err != nil {
		return dst, p.header.err
	}
	if err := p.split(record); err != nil {
		return dst, err
	}
	if p.header != nil && len(p.fields) != len(p.header.names) {
		return dst, fmt.Errorf("the record has %d fields, but the header %s has %d", len(p.fields), p.header.quoted, len(p.header.names))
	}
	switch {
	case p.table != nil:
		if err := p.bind(); err != nil {
			return dst, err
		}
		return p.appendRow(dst, origin)
	case p.header != nil:
		return p.appendObject(dst, p.header.names)
	case p.syntax.layout == fromRecord:
		return p.appendObject(dst, p.names)
	case p.syntax == arraySyntax:
		return appendCompact(dst, record), nil
	}
	return appendArray(dst, p.fields), nil
}

func (p *Parser) split(record []byte) error {
	p.fields, p.names, p.scratch = p.fields[:0], p.names[:0], p.scratch[:0]
	clear(p.row)
	if err := p.syntax.split(p, record); p.room() {
		return err
	}
	return fmt.Errorf("the record has more than %d fields", maxFields)
}

// maxFields keeps a line of delimiters from taking many times its size in memory.
const maxFields = 1 << 16

// room reports whether splitting may go on.
func (p *Parser) room() bool {
	return len(p.fields) <= maxFields
}

func (p *Parser) splitLine(record []byte) error {
	p.fields = append(p.fields, field{Kind: text, Text: record})
	return nil
}

// keep takes scratch back with more appended, and returns what that is.
func (p *Parser) keep(grown []byte) []byte {
	added := grown[len(p.scratch):]
	p.scratch = grown
	return added
}

func (p *Parser) appendObject(dst []byte, names [][]byte) ([]byte, error) {
	dst = append(dst, '{')
	start, unnamed := len(dst), 0
	for i, f := range p.fields {
		if len(names[i]) == 0 && p.header != nil {
			if len(f.Text) == 0 { // A spreadsheet's empty column.
				continue
			}
			if unnamed++; unnamed > 1 { // One may be an index. More suggest a title line.
				return dst, fmt.Errorf("the header %s has no name for field %d", p.header.quoted, i+1)
			}
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst, _ = writeString(append(jsonscan.AppendString(dst, names[i]), ':'), f)
	}
	return append(dst, '}'), nil
}

func appendArray(dst []byte, fields []field) []byte {
	dst = append(dst, '[')
	for i, f := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, _ = writeString(dst, f)
	}
	return append(dst, ']')
}
