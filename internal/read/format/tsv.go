package format

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// cutEscaped is bytes.Cut at the first separator that no backslash escapes.
func cutEscaped(data []byte, separator byte) (before, after []byte, found bool) {
	for from := 0; ; {
		i := bytes.IndexByte(data[from:], separator)
		if i < 0 {
			return data, nil, false
		}
		i += from
		if backslashes := i - len(bytes.TrimRight(data[:i], `\`)); backslashes%2 == 0 {
			return data[:i], data[i+1:], true
		}
		from = i + 1
	}
}

// unescapeText appends what ClickHouse's backslash escapes stand for. As
// there, an unknown one keeps its backslash.
func unescapeText(dst, escaped []byte) (_ []byte, ok bool) {
	const letters, values = "abefnrtv0\\'\"`/=", "\a\b\x1b\f\n\r\t\v\x00\\'\"`/="
	for {
		before, rest, found := bytes.Cut(escaped, []byte(`\`))
		if dst = append(dst, before...); !found || len(rest) == 0 {
			return dst, !found
		}
		escaped = rest[1:]
		switch c, known := rest[0], strings.IndexByte(letters, rest[0]); {
		case known >= 0:
			dst = append(dst, values[known])
		case c == 'x':
			var err error
			if dst, err = hex.AppendDecode(dst, escaped[:min(2, len(escaped))]); err != nil || len(escaped) < 2 {
				return dst, false
			}
			escaped = escaped[2:]
		case c < ' ':
			dst = append(dst, c)
		case c != 'N':
			dst = append(dst, '\\', c)
		}
	}
}

func rawField(raw []byte) field {
	if string(raw) == nullText {
		return field{Kind: jsonscan.Null, Text: raw}
	}
	return field{Kind: text, Text: raw}
}

func (p *Parser) escapedField(raw []byte) (field, error) {
	f := rawField(raw)
	if f.Kind == text && bytes.IndexByte(raw, '\\') >= 0 {
		unescaped, ok := unescapeText(p.scratch, raw)
		if !ok {
			return f, fmt.Errorf("the field %s has an incomplete escape; TSVRaw takes backslashes as they are", quote.Text(raw))
		}
		f.Kind, p.scratch = escaped, unescaped[:len(p.scratch)]
	}
	return f, nil
}

func (p *Parser) splitRawTSV(record []byte) error {
	for raw := range bytes.SplitSeq(record, []byte("\t")) {
		if p.fields = append(p.fields, rawField(raw)); !p.room() {
			break
		}
	}
	return nil
}

func (p *Parser) splitTSV(rest []byte) error {
	for more := true; more && p.room(); {
		var raw []byte
		raw, rest, more = cutEscaped(rest, '\t')
		f, err := p.escapedField(raw)
		if err != nil {
			return err
		}
		p.fields = append(p.fields, f)
	}
	return nil
}

func (p *Parser) splitTSKV(rest []byte) error {
	for len(rest) > 0 && p.room() {
		var pair []byte
		if pair, rest, _ = cutEscaped(rest, '\t'); string(pair) == "tskv" {
			continue
		}
		rawName, rawValue, ok := cutEscaped(pair, '=')
		if !ok {
			return fmt.Errorf("the field %s is not of the form name=value", quote.Text(pair))
		}
		name, err := p.escapedField(rawName)
		if err != nil {
			return err
		}
		value, err := p.escapedField(rawValue)
		if err != nil {
			return err
		}
		plainName, _ := scalarText(name)
		p.names, p.fields = append(p.names, plainName), append(p.fields, value)
	}
	return nil
}
