package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/connectfilelog/connect-filelog/internal/quote"
)

// Header is the names that one file gives its fields. Once Complete, it no
// longer changes.
type Header struct {
	format    *Format
	delimiter byte
	quoted    string // the line, for errors; "" until it is read
	names     [][]byte
	size      int   // of the names, as JSON
	columns   []int // for each field its column, or -1
	// err makes every row of the file a bad record.
	err error
}

// NewHeader returns a header that is still to be read, or nil if the format has none.
func (f *Format) NewHeader() *Header {
	switch {
	case f.syntax.layout != fromHeader:
		return nil
	case f.syntax == namedCSV:
		return &Header{format: f, delimiter: f.delimiter}
	}
	return &Header{format: f, delimiter: '\t'}
}

// Complete reports whether the next record is a row.
func (h *Header) Complete() bool {
	return h == nil || h.quoted != ""
}

// Read takes the file's next record, which has the fault bad unless that is
// nil. One that cannot be read as a header is not taken, so that it is reported.
func (h *Header) Read(record []byte, bad error) (taken bool) {
	if h.format.syntax == namedCSV {
		first := bytes.Trim(record, `"`)
		if len(first) > len("sep=") && bytes.EqualFold(first[:4], []byte("sep=")) && isDelimiter(string(first[4:5])) &&
			len(bytes.Trim(first[5:], ` ,;`)) == 0 {
			h.delimiter = cmp.Or(h.delimiter, first[4])
			return true
		}
	}
	if len(bytes.Trim(record, " \t"+delimiters)) == 0 {
		return true
	}
	if h.quoted = quote.Text(record); bad == nil && bytes.IndexByte(record, '\r') >= 0 {
		bad = errors.New("it holds a CR, and only LF ends a line")
	}
	if h.delimiter == 0 && bad == nil {
		h.delimiter, bad = h.detectDelimiter(record)
	}
	var names [][]byte
	if bad == nil {
		names, bad = h.split(record, h.delimiter)
	}
	if bad != nil {
		h.err = fmt.Errorf("the header %s cannot be read: %w", h.quoted, bad)
		return false
	}
	h.setNames(names, h.format.table)
	return true
}

func (h *Header) split(record []byte, delimiter byte) (names [][]byte, err error) {
	p := Parser{Format: h.format, delimiter: delimiter}
	if err := p.split(record); err != nil {
		return nil, err
	}
	for _, f := range p.fields {
		name, _ := scalarText(f)
		names = append(names, bytes.Clone(bytes.TrimSpace(name)))
	}
	return names, nil
}

const delimiters = ",;\t|"

// detectDelimiter takes the one that finds the most columns, and then the
// most names. A wrong choice shows, since rows then have other field counts.
func (h *Header) detectDelimiter(record []byte) (best byte, err error) {
	best, most := ',', 1
	for _, delimiter := range []byte(delimiters) {
		names, _ := h.split(record, delimiter)
		score := len(names)
		for _, name := range names {
			if t := h.format.table; t != nil && len(names) > 1 && t.find(name, 0) >= 0 {
				score += len(record)
			}
		}
		switch {
		case score > most:
			best, most, err = delimiter, score, nil
		case score == most && score > 1:
			err = fmt.Errorf("its delimiter could be %q or %q: set format_csv_delimiter", best, delimiter)
		}
	}
	return best, err
}

func (h *Header) setNames(names [][]byte, t *table) {
	h.names = names
	seen := map[string]bool{}
	for _, name := range names {
		key := string(name)
		h.size += len(name) + len(`"":"",`)
		if t != nil {
			column := t.find(name, 0)
			if h.columns, key = append(h.columns, column), ""; column >= 0 {
				key = t.columns[column].name
			}
		}
		if seen[key] {
			h.err = fmt.Errorf("the header %s has %s twice", h.quoted, quote.Text(key))
			return
		}
		if key != "" {
			seen[key] = true
		}
	}
	if t != nil && len(t.inputs) > 0 && len(seen) == 0 {
		h.err = fmt.Errorf("the header %s names none of the columns (%s)", h.quoted, t.inputNames())
	}
}
