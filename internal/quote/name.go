package quote

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func unprintable(r rune) bool { return !strconv.IsPrint(r) }

// Name quotes a whole name if it could move the cursor, break a line, or pass for a quoted one.
func Name(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) || strings.HasPrefix(name, `"`) {
		return strconv.Quote(name)
	}
	return name
}

// JSON escapes what compact JSON may hold as it is, and a terminal would obey:
// DEL, the C1 controls, and the marks that turn text around.
func JSON(text []byte) []byte {
	var safe []byte
	for {
		at := bytes.IndexFunc(text, unprintable)
		if at < 0 && safe == nil {
			return text
		} else if at < 0 {
			return append(safe, text...)
		}
		r, width := utf8.DecodeRune(text[at:])
		safe, text = append(safe, text[:at]...), text[at+width:]
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
}
