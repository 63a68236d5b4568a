package format

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// wordEnd finds the first white space or stop.
func wordEnd(data []byte, stop byte) int {
	for i, c := range data {
		if c <= ' ' || c == stop {
			return i
		}
	}
	return len(data)
}

func (p *Parser) splitLogfmt(record []byte) (err error) {
	pairs := 0
	for rest := record; len(rest) > 0 && p.room(); {
		if rest[0] <= ' ' {
			rest = rest[1:]
			continue
		}
		end := wordEnd(rest, '=')
		name, value := rest[:end], []byte(nil)
		if end == 0 || bytes.IndexByte(name, '"') >= 0 {
			return fmt.Errorf("expected a logfmt name, found %s", quote.Text(rest))
		}
		if rest = rest[end:]; len(rest) > 0 && rest[0] == '=' {
			pairs++
			if value, rest, err = p.logfmtValue(rest[1:]); err != nil {
				return fmt.Errorf("the value of %s %w", quote.Text(name), err)
			}
		}
		p.names, p.fields = append(p.names, name), append(p.fields, field{Kind: text, Text: value})
	}
	if pairs == 0 { // Any prose would pass as names without values.
		return fmt.Errorf("%s has no name=value pair", quote.Text(record))
	}
	return nil
}

func (p *Parser) logfmtValue(data []byte) (value, rest []byte, err error) {
	if len(data) == 0 || data[0] != '"' {
		end := wordEnd(data, ' ')
		return data[:end], data[end:], nil
	}
	value, rest, closed := cutEscaped(data[1:], '"')
	switch {
	case !closed:
		return nil, nil, fmt.Errorf("has no closing quote: %s", quote.Text(data))
	case len(rest) > 0 && rest[0] > ' ':
		return nil, nil, fmt.Errorf("has %s after its closing quote", quote.Text(rest))
	case bytes.IndexByte(value, '\\') < 0:
		return value, rest, nil
	}
	// Loggers escape as JSON does, or as Go does.
	if unescaped, ok := jsonscan.Unescape(p.scratch, value); ok {
		return p.keep(unescaped), rest, nil
	}
	unquoted, err := strconv.Unquote(string(data[:len(value)+2]))
	if err != nil {
		return nil, nil, fmt.Errorf("has an invalid escape: %s", quote.Text(value))
	}
	return []byte(unquoted), rest, nil
}
