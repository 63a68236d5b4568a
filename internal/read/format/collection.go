package format

import (
	"bytes"

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// collectionType is an Array or a Map, by its opening bracket.
func collectionType(open byte, expects string, item *columnType) columnType {
	brackets := []byte("[]")
	if open == '{' {
		brackets = []byte("{}")
	}
	write := func(dst []byte, f field) (_ []byte, ok bool) {
		s := jsonscan.Scanner{Data: f.Text, Lax: true}
		if f.Kind == text || f.Kind == escaped {
			s.Data, ok = literalToJSON(f.Text)
		} else {
			ok = f.Kind == jsonscan.Array || f.Kind == jsonscan.Object
		}
		dst = append(dst, open)
		for more := ok && s.Enter(open); more; {
			if open == '{' {
				if dst, ok = writeString(dst, s.Key()); !ok {
					break
				}
				dst = append(dst, ':')
			}
			dst, ok = item.append(dst, s.Value())
			if more = ok && s.Next(open); more {
				dst = append(dst, ',')
			}
		}
		return append(dst, brackets[1]), ok && s.End() == nil
	}
	return columnType{expects: expects + item.expects, zero: brackets, write: write, isFloat: item.isFloat}
}

// literalToJSON rewrites the strings and NULLs of a ClickHouse literal such as
// ['a',NULL]. JSON passes unchanged.
func literalToJSON(literal []byte) (out []byte, ok bool) {
	out = make([]byte, 0, len(literal))
	for len(literal) > 0 {
		switch c := literal[0]; {
		case c == '"' || c == '\'':
			inner, rest, closed := cutEscaped(literal[1:], c)
			if c == '"' {
				out = append(out, literal[:len(literal)-len(rest)]...)
			} else if inner, ok = unescapeText(nil, inner); ok {
				out = jsonscan.AppendString(out, inner)
			}
			if literal = rest; !closed || c == '\'' && !ok {
				return nil, false
			}
		case bytes.HasPrefix(literal, []byte("NULL")):
			out, literal = append(out, "null"...), literal[len("NULL"):]
		default:
			out, literal = append(out, c), literal[1:]
		}
	}
	return out, true
}
