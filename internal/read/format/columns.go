package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// Column is one entry of the columns setting.
type Column struct {
	Name, Type            string
	Default, Materialized *Expression
}

// VirtualNames are the columns that take their value from a record's Origin.
var VirtualNames = []string{"_filename", "_offset", "_path", "_file_id", "_container_stream", "_container_time"}

func appendVirtual(dst []byte, name string, o *Origin) []byte {
	switch name {
	case "_offset":
		return strconv.AppendInt(dst, o.Offset, 10)
	case "_filename":
		return jsonscan.AppendString(dst, []byte(o.Filename))
	case "_path":
		return jsonscan.AppendString(dst, []byte(o.Path))
	case "_file_id":
		return jsonscan.AppendString(dst, []byte(o.FileID))
	case "_container_stream":
		return jsonscan.AppendString(dst, []byte(o.Stream))
	}
	return jsonscan.AppendString(dst, o.Time)
}

type column struct {
	name string
	// key is the JSON before the value: `{"name":` or `,"name":`.
	key        []byte
	kind       *columnType // nil if virtual
	takesField bool
	input      int // its place among those that do
	// fallback is the JSON for a missing field, unless expression computes it.
	fallback   []byte
	expression *Expression
	uses       []int // the columns that expression may read
}

// table is compiled columns.
type table struct {
	columns  []column
	inputs   []int // the columns that take a field
	computed []int // those with an expression, each after what it reads
	byName   map[string]int
}

func compileTable(specs []Column) (*table, error) {
	t := &table{byName: map[string]int{}}
	for i, spec := range specs {
		c, err := compileColumn(spec)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", spec.Name, err)
		}
		if slices.ContainsFunc(t.columns, func(other column) bool { return other.name == c.name }) {
			return nil, fmt.Errorf("%q is given twice: each name is allowed once", spec.Name)
		}
		if i == 0 {
			c.key[0] = '{'
		}
		c.input = len(t.inputs)
		if t.columns = append(t.columns, c); c.takesField {
			t.inputs, t.byName[c.name] = append(t.inputs, i), i
		}
	}
	t.orderExpressions()
	return t, nil
}

func compileColumn(spec Column) (c column, err error) {
	c = column{name: spec.Name, key: append(jsonscan.AppendString([]byte(","), []byte(spec.Name)), ':')}
	switch {
	case spec.Name == "":
		return c, errors.New("a column needs a name")
	case spec.Default != nil && spec.Materialized != nil:
		return c, errors.New("only one of default and materialized is allowed")
	case spec.Type == "" && slices.Contains(VirtualNames, spec.Name) && spec.Default == nil && spec.Materialized == nil:
		return c, nil
	case spec.Type == "":
		return c, fmt.Errorf("it needs a type; only %s go without, and without an expression", strings.Join(VirtualNames, ", "))
	}
	if c.kind, err = parseType(spec.Type); err != nil {
		return c, fmt.Errorf("type %q is not allowed: %w", spec.Type, err)
	}
	c.takesField, c.fallback = spec.Materialized == nil, c.kind.zero
	if c.expression = spec.Default; !c.takesField {
		c.expression = spec.Materialized
	}
	if c.expression != nil && c.expression.isConstant() {
		c.fallback, err = c.compute(nil, nil)
		c.expression = nil
	}
	return c, err
}

// find returns the column that takes the field of this name, or -1. Fields
// mostly come in the columns' order, so the input at hint is tried first.
func (t *table) find(name []byte, hint int) int {
	if hint < len(t.inputs) && t.columns[t.inputs[hint]].name == string(name) {
		return t.inputs[hint]
	}
	if i, ok := t.byName[string(name)]; ok {
		return i
	}
	for _, i := range t.inputs {
		if bytes.EqualFold(name, []byte(t.columns[i].name)) {
			return i
		}
	}
	return -1
}

func (t *table) inputNames() string {
	names := make([]string, len(t.inputs))
	for n, i := range t.inputs {
		names[n] = t.columns[i].name
	}
	return strings.Join(names, ", ")
}
