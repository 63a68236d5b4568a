package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// Expression computes a column from the row's others.
type Expression struct {
	// Source is Bloblang. It tells which columns Eval may read.
	Source string
	// Eval takes and returns Bloblang's values. It is called concurrently.
	Eval func(row map[string]any) (any, error)
}

func (e *Expression) isConstant() bool {
	return json.Valid([]byte(e.Source))
}

var thisReference = regexp.MustCompile(`\bthis\b(?:\.(\w+|"[^"\\]*")(\(?))?`)

// references returns the names that follow "this.", and whether the row is
// also used as a whole.
func (e *Expression) references() (names []string, whole bool) {
	for _, found := range thisReference.FindAllStringSubmatch(e.Source, -1) {
		if found[1] == "" || found[2] != "" {
			whole = true
		} else {
			names = append(names, strings.Trim(found[1], `"`))
		}
	}
	return names, whole
}

func (c *column) mentions(name string) bool {
	return c.expression != nil && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(name)+`($|\W)`).MatchString(c.expression.Source)
}

// orderExpressions puts each expression after those that it names, and
// otherwise defaults before materialized columns, each in the order given.
func (t *table) orderExpressions() {
	placed := make([]bool, len(t.columns))
	var place func(i int)
	place = func(i int) {
		c := &t.columns[i]
		if placed[i] || c.expression == nil {
			return
		}
		placed[i] = true
		names, whole := c.expression.references()
		for j := range t.columns {
			name := t.columns[j].name
			// Bloblang also takes a bare name, so any mention counts as a use.
			mentioned := c.mentions(name)
			if slices.Contains(names, name) || mentioned && !t.columns[j].mentions(c.name) {
				place(j)
			}
			if j != i && (whole || mentioned) {
				c.uses = append(c.uses, j)
			}
		}
		t.computed = append(t.computed, i)
	}
	for _, i := range t.inputs {
		place(i)
	}
	for i := range t.columns {
		place(i)
	}
}

func (c *column) compute(dst []byte, row map[string]any) ([]byte, error) {
	result, err := c.expression.Eval(row)
	var f field
	if err == nil {
		f, err = encode(result, c.kind)
	}
	if err != nil {
		setting := "materialized"
		if c.takesField {
			setting = "default"
		}
		// The cause may repeat the row's values.
		return dst, fmt.Errorf("column %q: %s failed: %s", c.name, setting, quote.Text(err.Error()))
	}
	return c.appendValue(dst, f)
}

// encode turns an expression's result into a field.
func encode(value any, kind *columnType) (field, error) {
	switch v := value.(type) {
	case string:
		return field{Kind: text, Text: []byte(v)}, nil
	case []byte:
		return field{Kind: text, Text: v}, nil
	case int64:
		return field{Kind: jsonscan.Number, Text: strconv.AppendInt(nil, v, 10)}, nil
	case float64:
		if kind.isTime { // It is seconds, also when it happens to be whole.
			return field{Kind: jsonscan.Number, Text: withPoint(strconv.AppendFloat(nil, v, 'f', -1, 64))}, nil
		}
	case time.Time:
		return field{Kind: text, Text: v.AppendFormat(nil, time.RFC3339Nano)}, nil
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	s := jsonscan.Scanner{Data: data.Bytes()}
	return s.Value(), err
}

func withPoint(number []byte) []byte {
	if bytes.IndexByte(number, '.') < 0 {
		return append(number, ".0"...)
	}
	return number
}

// decode turns JSON that we wrote into a value for an expression.
func decode(f field, floats bool) any {
	switch s := (jsonscan.Scanner{Data: f.Text}); f.Kind {
	case jsonscan.Bool:
		return f.Text[0] == 't'
	case jsonscan.Number:
		if n, err := strconv.ParseInt(string(f.Text), 10, 64); err == nil && !floats {
			return n
		}
		if n, err := strconv.ParseUint(string(f.Text), 10, 64); err == nil && !floats {
			return n
		}
		n, _ := strconv.ParseFloat(string(f.Text), 64)
		return n
	case jsonscan.ASCII, jsonscan.String:
		plain, _ := scalarText(f)
		return string(plain)
	case jsonscan.Array:
		items := []any{}
		for more := s.Enter('['); more; more = s.Next('[') {
			items = append(items, decode(s.Value(), floats))
		}
		return items
	case jsonscan.Object:
		members := map[string]any{}
		for more := s.Enter('{'); more; more = s.Next('{') {
			key, _ := scalarText(s.Key())
			members[string(key)] = decode(s.Value(), floats)
		}
		return members
	}
	return nil
}
