// Package format turns a record into a message body: it splits the record into
// fields, and writes them as JSON, typed by columns if there are any.
package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Options is the settings that choose a format.
type Options struct {
	Name    string
	Columns []Column
	// Delimiter is for CSV. If it is "", a header decides, or it is a comma.
	Delimiter string
	Regexp    string
}

// layout is where the names of a format's fields come from.
type layout int

const (
	positional layout = iota
	fromHeader
	fromRecord
)

type syntax struct {
	names  []string // the first is canonical
	layout layout
	split  func(*Parser, []byte) error
}

var (
	lineSyntax   = &syntax{[]string{"LineAsString", "RawBLOB", "JSONAsString"}, positional, (*Parser).splitLine}
	objectSyntax = &syntax{[]string{"JSONEachRow", "JSONLines", "NDJSON"}, fromRecord, (*Parser).splitObject}
	arraySyntax  = &syntax{[]string{"JSONCompactEachRow"}, positional, (*Parser).splitArray}
	csvSyntax    = &syntax{[]string{"CSV"}, positional, (*Parser).splitCSV}
	namedCSV     = &syntax{[]string{"CSVWithNames"}, fromHeader, (*Parser).splitCSV}
	regexpSyntax = &syntax{[]string{"Regexp"}, positional, (*Parser).splitRegexp}

	syntaxes = []*syntax{
		lineSyntax, objectSyntax, arraySyntax, csvSyntax, namedCSV,
		{[]string{"TSV", "TabSeparated"}, positional, (*Parser).splitTSV},
		{[]string{"TSVRaw", "TabSeparatedRaw"}, positional, (*Parser).splitRawTSV},
		{[]string{"TSVWithNames", "TabSeparatedWithNames"}, fromHeader, (*Parser).splitTSV},
		{[]string{"TSKV"}, fromRecord, (*Parser).splitTSKV},
		{[]string{"Logfmt"}, fromRecord, (*Parser).splitLogfmt},
		regexpSyntax,
	}
)

// Names returns every name of every format.
func Names() (names []string) {
	for _, s := range syntaxes {
		names = append(names, s.names...)
	}
	return names
}

// DelimiterRule says which CSV delimiters are allowed.
const DelimiterRule = "use one ASCII character other than a quote or a line end"

// Format is compiled Options. It is safe for concurrent use.
type Format struct {
	syntax    *syntax
	table     *table // nil without columns
	delimiter byte
	pattern   *pattern
}

// Compile checks the options. An error names the setting at fault.
func Compile(o Options) (f *Format, err error) {
	i := slices.IndexFunc(syntaxes, func(s *syntax) bool {
		return slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, o.Name) })
	})
	if i < 0 {
		return nil, fmt.Errorf("format: %q is not allowed: use one of %s", o.Name, strings.Join(Names(), ", "))
	}
	f = &Format{syntax: syntaxes[i]}
	if o.Delimiter != "" {
		if f.delimiter = o.Delimiter[0]; !isDelimiter(o.Delimiter) {
			return nil, fmt.Errorf("format_csv_delimiter: %q is not allowed: %s", o.Delimiter, DelimiterRule)
		}
	}
	if len(o.Columns) > 0 {
		if f.table, err = compileTable(o.Columns); err != nil {
			return nil, fmt.Errorf("columns: %w", err)
		}
		if n := len(f.table.inputs); f.syntax == lineSyntax && n != 1 {
			return nil, fmt.Errorf("columns: %d take a field, and format %s has one: set format, or keep one such column", n, o.Name)
		}
	}
	switch {
	case f.syntax == regexpSyntax:
		if f.pattern, err = compilePattern(o.Regexp, f.table); err != nil {
			return nil, fmt.Errorf("format_regexp: %q is not allowed: %w", o.Regexp, err)
		}
	case o.Regexp != "":
		return nil, fmt.Errorf("format_regexp: %q is not allowed with format %s: use format Regexp", o.Regexp, o.Name)
	}
	return f, nil
}

func isDelimiter(text string) bool {
	return len(text) == 1 && text[0] < utf8.RuneSelf && !strings.ContainsAny(text, "\"\r\n\x00")
}

// Verbatim reports whether a good record's body is the record itself.
func (f *Format) Verbatim() bool {
	return f.table == nil && (f.syntax == lineSyntax || f.syntax == objectSyntax)
}

// AcceptsAll reports whether no record can be bad or blank.
func (f *Format) AcceptsAll() bool {
	return f.table == nil && f.syntax == lineSyntax
}

// Overhead estimates how many bytes a body has beyond its record's. It is
// -1 until the header, if there is one, is complete.
func (f *Format) Overhead(header *Header) (n int) {
	switch {
	case f.table != nil:
		const longestValue = 40 // of a type's zero, or roughly of a virtual column
		for i := range f.table.columns {
			n += len(f.table.columns[i].key) + max(len(f.table.columns[i].fallback), longestValue)
		}
	case !header.Complete():
		return -1
	case header != nil:
		return header.size
	}
	return n
}

// ErrBlank marks a record that holds nothing, and so is neither a row nor bad.
var ErrBlank = errors.New("blank record")
