package format

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// numberText returns the text to read a number from. As in ClickHouse, true
// is 1, and false or nothing at all is 0.
func numberText(f field) ([]byte, bool) {
	switch {
	case f.Kind == jsonscan.Bool && f.Text[0] == 't':
		return []byte("1"), true
	case f.Kind == jsonscan.Bool || len(f.Text) == 0:
		return []byte("0"), true
	}
	return scalarText(f)
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// parseDigits reads one or more digits that fit in 64 bits.
func parseDigits(digits []byte) (n uint64, ok bool) {
	if len(digits) >= len("18446744073709551615") {
		n, err := strconv.ParseUint(string(digits), 10, 64)
		return n, err == nil
	}
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	return n, len(digits) > 0
}

func integerType(bits int, signed bool) columnType {
	highest, lowest := uint64(math.MaxUint64)>>(64-bits), uint64(0)
	expects := fmt.Sprintf("a whole number from 0 to %d", highest)
	if signed {
		highest, lowest = highest/2, highest/2+1
		expects = fmt.Sprintf("a whole number from -%d to %d", lowest, highest)
	}
	write := func(dst []byte, f field) ([]byte, bool) {
		digits, negative := f.Text, false
		if f.Kind != jsonscan.Number {
			digits, _ = numberText(f)
		}
		digits, negative = cutSign(digits)
		n, ok := parseDigits(digits)
		switch {
		case !ok || negative && (!signed || n > lowest) || !negative && n > highest:
			return dst, false
		case negative && n > 0:
			dst = append(dst, '-')
		}
		for len(digits) > 1 && digits[0] == '0' {
			digits = digits[1:]
		}
		return append(dst, digits...), true
	}
	return columnType{expects: expects, zero: []byte("0"), write: write}
}

func floatType(bits int) columnType {
	write := func(dst []byte, f field) ([]byte, bool) {
		digits, ok := numberText(f)
		n, err := strconv.ParseFloat(string(digits), bits)
		switch size := math.Abs(n); {
		case !ok || err != nil || bytes.ContainsAny(digits, "xX_"):
			return dst, false
		case math.IsNaN(n) || math.IsInf(n, 0): // JSON has neither.
			return append(dst, "null"...), true
		case size != 0 && (size < 1e-6 || size >= 1e21):
			return strconv.AppendFloat(dst, n, 'e', -1, bits), true
		}
		return strconv.AppendFloat(dst, n, 'f', -1, bits), true
	}
	return columnType{expects: fmt.Sprintf("a decimal number that fits in %d bits", bits), zero: []byte("0"), write: write, isFloat: true}
}
