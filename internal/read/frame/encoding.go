package frame

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Encoding is a stateless text encoding. The zero value is UTF-8.
type Encoding struct {
	// Name is the WHATWG name, or "" for UTF-8.
	Name    string
	decoder encoding.Encoding
	wideLF  []byte // LF in UTF-16. In all others it is one byte, and part of no character.
}

// ErrEncoding says which encodings are allowed.
var ErrEncoding = errors.New("use the WHATWG label of a stateless encoding, such as utf-8, utf-16le, latin1 or shift_jis")

// LookupEncoding finds an encoding by its label, or UTF-8 for "".
func LookupEncoding(label string) (Encoding, error) {
	if label == "" {
		return Encoding{}, nil
	}
	decoder, err := htmlindex.Get(label)
	if err != nil {
		return Encoding{}, ErrEncoding
	}
	name, err := htmlindex.Name(decoder)
	switch {
	case err != nil || name == "iso-2022-jp" || name == "replacement":
		return Encoding{}, ErrEncoding
	case name == "utf-8":
		return Encoding{}, nil
	case name == "utf-16le":
		return Encoding{name, decoder, []byte("\n\x00")}, nil
	case name == "utf-16be":
		return Encoding{name, decoder, []byte("\x00\n")}, nil
	}
	return Encoding{Name: name, decoder: decoder}, nil
}

// MarkLen is the length of the longest byte order mark.
const MarkLen = 3

// Detect returns the encoding of a file that begins with head, and the length
// of its byte order mark: -1 if head is too short to tell.
func (e Encoding) Detect(head []byte) (_ Encoding, mark int) {
	for _, known := range [...]struct{ mark, label string }{{"\xef\xbb\xbf", ""}, {"\xff\xfe", "utf-16le"}, {"\xfe\xff", "utf-16be"}} {
		if bytes.HasPrefix(head, []byte(known.mark)) {
			marked, _ := LookupEncoding(known.label)
			return marked, len(known.mark)
		}
		if len(head) < MarkLen && strings.HasPrefix(known.mark, string(head)) {
			return e, -1
		}
	}
	return e, 0
}

// unit is the size of a code unit.
func (e *Encoding) unit() int {
	return max(1, len(e.wideLF))
}

func (e *Encoding) indexLF(data []byte) int {
	if e.wideLF == nil {
		return bytes.IndexByte(data, '\n')
	}
	for from := 0; ; {
		i := bytes.IndexByte(data[from:], '\n')
		if i < 0 {
			return -1
		}
		if start := (from + i) &^ 1; bytes.HasPrefix(data[start:], e.wideLF) {
			return start
		}
		from += i + 1
	}
}

func (e *Encoding) trimCR(line []byte) []byte {
	cr := "\r"
	if e.wideLF != nil {
		if cr = "\r\x00"; e.wideLF[0] == 0 {
			cr = "\x00\r"
		}
	}
	return bytes.TrimSuffix(line, []byte(cr))
}

// leadingNULs counts the bytes of the zero units at the start of data.
func (e *Encoding) leadingNULs(data []byte) int {
	n := len(data) - len(bytes.TrimLeft(data, "\x00"))
	return n - n%e.unit()
}

// trimNULs cuts the zero units from the end of data, which holds whole units.
func (e *Encoding) trimNULs(data []byte) []byte {
	n := len(bytes.TrimRight(data, "\x00"))
	return data[:n+n%e.unit()]
}

// LastLineEnd returns the offset after the last LF before end, or 0.
func (e Encoding) LastLineEnd(r io.ReaderAt, end int64) (int64, error) {
	unit := e.unit()
	for size := int64(4 << 10); end >= int64(unit); size = min(2*size, 1<<20) {
		end -= end % int64(unit)
		buf := make([]byte, min(end, size))
		end -= int64(len(buf))
		if n, err := r.ReadAt(buf, end); n < len(buf) {
			return 0, err
		}
		found := 0
		for i := e.indexLF(buf); i >= 0; i = e.indexLF(buf[found:]) {
			found += i + unit
		}
		if found > 0 {
			return end + int64(found), nil
		}
	}
	return 0, nil
}

// BeginsLine reports whether the line at offset starts there: nothing but an
// LF, a NUL or a byte order mark lies just before it.
func (e Encoding) BeginsLine(r io.ReaderAt, offset int64) (bool, error) {
	before := make([]byte, min(offset, MarkLen))
	if n, err := r.ReadAt(before, offset-int64(len(before))); n < len(before) {
		return false, err
	}
	if _, mark := e.Detect(before); offset == 0 || offset == int64(mark) {
		return true, nil
	}
	if offset%int64(e.unit()) != 0 {
		return false, nil
	}
	last := before[len(before)-e.unit():]
	return e.indexLF(last) == 0 || e.leadingNULs(last) > 0, nil
}
