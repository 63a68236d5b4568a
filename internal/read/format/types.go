package format

import (
	"bytes"
	"encoding/hex"
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// TypeRule says which column types are allowed.
const TypeRule = "use String, Bool, Int8 to Int64, UInt8 to UInt64, Float32, Float64, Date, DateTime[('zone')], " +
	"DateTime64(0-9[, 'zone']), UUID, IPv4, IPv6, Nullable(T), LowCardinality(T), Array(T) or Map(String, T)"

var errType = errors.New(TypeRule)

// writer appends a field that is not null as JSON, or reports that it is not of the type.
type writer func(dst []byte, f field) (_ []byte, ok bool)

type columnType struct {
	name                      string
	expects                   string // what a valid value is, for errors
	zero                      []byte
	nullable                  bool
	isString, isFloat, isTime bool // isFloat also holds for collections of floats
	write                     writer
}

func (t *columnType) append(dst []byte, f field) ([]byte, bool) {
	if f.Kind == jsonscan.Null {
		return append(dst, t.zero...), true
	}
	return t.write(dst, f)
}

var (
	typeSyntax    = regexp.MustCompile(`(?s)^(\w+)\s*(?:\((.*)\))?$`)
	integerSyntax = regexp.MustCompile(`^(U?)Int(8|16|32|64)$`)

	simpleTypes = map[string]columnType{
		"String":  {expects: "text without half of a surrogate pair", zero: []byte(`""`), write: writeString, isString: true},
		"Bool":    {expects: "true, false, 1 or 0, in JSON without quotes", zero: []byte("false"), write: writeBool},
		"Float32": floatType(32),
		"Float64": floatType(64),
		"Date":    dateType(),
		"UUID":    {expects: "32 hex digits, as 8-4-4-4-12", zero: []byte(`"00000000-0000-0000-0000-000000000000"`), write: scalar(writeUUID)},
		"IPv4":    {expects: "an address such as 192.0.2.1", zero: []byte(`"0.0.0.0"`), write: scalar(writeIPv4)},
		"IPv6":    {expects: "an address such as 2001:db8::1", zero: []byte(`"::"`), write: scalar(writeIPv6)},
	}
)

func parseType(name string) (*columnType, error) {
	name = strings.TrimSpace(name)
	parts := typeSyntax.FindStringSubmatch(name)
	if parts == nil {
		return nil, errType
	}
	t, err := typeOf(name, parts[1], strings.TrimSpace(parts[2]))
	t.name = name
	return &t, err
}

func typeOf(name, family, arguments string) (columnType, error) {
	if t, ok := simpleTypes[name]; ok {
		return t, nil
	}
	if integer := integerSyntax.FindStringSubmatch(name); integer != nil {
		bits, _ := strconv.Atoi(integer[2])
		return integerType(bits, integer[1] == ""), nil
	}
	switch family {
	case "DateTime":
		return dateTimeType(arguments)
	case "DateTime64":
		return dateTime64Type(arguments)
	case "Map":
		key, value, _ := strings.Cut(arguments, ",")
		if key = strings.TrimSpace(key); key != "String" && key != "LowCardinality(String)" {
			return columnType{}, errType
		}
		arguments = value
	case "Nullable", "LowCardinality", "Array":
	default:
		return columnType{}, errType
	}
	inner, err := parseType(arguments)
	if err != nil {
		return columnType{}, err
	}
	switch family {
	case "Map":
		return collectionType('{', "an object whose values are each ", inner), nil
	case "Array":
		return collectionType('[', "an array whose items are each ", inner), nil
	case "Nullable":
		inner.nullable, inner.zero = true, []byte("null")
	}
	return *inner, nil
}

// scalarText returns a field's text without its escapes.
func scalarText(f field) ([]byte, bool) {
	if f.Kind == escaped {
		return unescapeText(make([]byte, 0, len(f.Text)), f.Text)
	}
	if f.Kind == jsonscan.String && bytes.IndexByte(f.Text, '\\') >= 0 {
		return jsonscan.Unescape(make([]byte, 0, len(f.Text)), f.Text)
	}
	return f.Text, true
}

// scalar makes a writer of a function that needs only the text.
func scalar(write func(dst, text []byte) ([]byte, bool)) writer {
	return func(dst []byte, f field) ([]byte, bool) {
		plain, ok := scalarText(f)
		if !ok {
			return dst, false
		}
		return write(dst, plain)
	}
}

func writeString(dst []byte, f field) ([]byte, bool) {
	plain, ok := scalarText(f)
	return jsonscan.AppendString(dst, plain), ok
}

func writeBool(dst []byte, f field) ([]byte, bool) {
	if f.Kind == jsonscan.ASCII { // As in ClickHouse, a JSON string is none.
		return dst, false
	}
	text := f.Text
	value := string(text) == "1" || bytes.EqualFold(text, []byte("true"))
	return strconv.AppendBool(dst, value), value || string(text) == "0" || bytes.EqualFold(text, []byte("false"))
}

func writeUUID(dst, text []byte) ([]byte, bool) {
	dashed := len(text) == 36
	if !dashed && len(text) != 32 {
		return dst, false
	}
	dst = append(dst, '"')
	for i, digits := range [...]int{8, 4, 4, 4, 12} {
		if i > 0 {
			if dst = append(dst, '-'); dashed && text[0] != '-' {
				return dst, false
			} else if dashed {
				text = text[1:]
			}
		}
		var group [6]byte
		if _, err := hex.Decode(group[:], text[:digits]); err != nil {
			return dst, false
		}
		dst, text = hex.AppendEncode(dst, group[:digits/2]), text[digits:]
	}
	return append(dst, '"'), true
}

// parseIPv4 takes leading zeros, as ClickHouse does and netip does not.
func parseIPv4(text []byte) (netip.Addr, bool) {
	var octets [4]byte
	c := cursor{rest: text}
	for i := range octets {
		if i > 0 {
			c.expect(".")
		}
		octets[i] = byte(c.number(1, 3, 255))
	}
	return netip.AddrFrom4(octets), !c.failed && len(c.rest) == 0
}

func writeIPv4(dst, text []byte) ([]byte, bool) {
	address, ok := parseIPv4(text)
	return append(address.AppendTo(append(dst, '"')), '"'), ok
}

func writeIPv6(dst, text []byte) ([]byte, bool) {
	address, ok := parseIPv4(text)
	if !ok {
		var err error
		if address, err = netip.ParseAddr(string(text)); err != nil || address.Zone() != "" {
			return dst, false
		}
	}
	raw := address.As16()
	if dst, address = append(dst, '"'), netip.AddrFrom16(raw); [12]byte(raw[:12]) == [12]byte{} && raw[12]|raw[13] != 0 {
		dst, address = append(dst, "::"...), netip.AddrFrom4([4]byte(raw[12:])) // ClickHouse writes ::1.2.3.4.
	}
	return append(address.AppendTo(dst), '"'), true
}
