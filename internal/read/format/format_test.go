package format

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// columns reads "a UInt8; b String".
func columns(list string) (all []Column) {
	for spec := range strings.SplitSeq(list, "; ") {
		if name, kind, _ := strings.Cut(spec, " "); name != "" {
			all = append(all, Column{Name: name, Type: kind})
		}
	}
	return all
}

// parse returns each line's body, or "!" and its error.
func parse(t require.TestingT, o Options, lines ...string) (results []string) {
	f, err := Compile(o)
	require.NoError(t, err)
	header := f.NewHeader()
	for !header.Complete() && len(lines) > 0 && header.Read([]byte(lines[0]), nil) {
		lines = lines[1:]
	}
	p := f.NewParser(header)
	for _, line := range lines {
		body, err := p.Append([]byte("kept"), []byte(line), &Origin{Filename: "a.log", Offset: 7})
		switch {
		case err == nil:
			results = append(results, strings.TrimPrefix(string(body), "kept"))
		case !errors.Is(err, ErrBlank):
			results = append(results, "!"+err.Error())
		}
	}
	return results
}

// expect takes a body, or "!" and a part of the error.
func expect(t *testing.T, want string, got []string, input string) {
	t.Helper()
	require.Len(t, got, 1, input)
	if cause, bad := strings.CutPrefix(want, "!"); bad {
		require.Regexp(t, "^!", got[0], input)
		require.Contains(t, got[0], cause, input)
	} else {
		require.Equal(t, want, got[0], input)
	}
}

func TestFormats(t *testing.T) {
	const ab = "a UInt8; b String"
	for _, c := range []struct{ format, columns, lines, want string }{
		{"rawblob", "", " \xff ", " \xff "},
		{"LineAsString", "line String; _offset; _filename", "a\"\t", `{"line":"a\"\t","_offset":7,"_filename":"a.log"}`},
		{"NDJSON", "", " \t\n" + `{"a": 1.50} `, `{"a": 1.50} `},
		{"JSONEachRow", "", `{"a":1}{"a":2}`, `!expected the end of the record, found "{\"a\":2}"`},
		{"JSONEachRow", "", `[1]`, "!expected an object"},
		{"JSONEachRow", "", `{"a":01}`, "!invalid JSON at byte 5"},
		{"JSONEachRow", ab, `{"B":[1, {}],"x":{"a":2},"\u0061":+07}`, `{"a":7,"b":"[1, {}]"}`},
		{"JSONEachRow", ab, `{"a":1,"A":2}`, `!column "a" is given twice`},
		{"JSONEachRow", "a UInt8; A UInt8", `{"A":2,"a":1}`, `{"a":1,"A":2}`},
		{"JSONEachRow", ab, `{"a":256}`, `!column "a": "256" is not a valid UInt8: expected a whole number from 0 to 255`},
		{"JSONCompactEachRow", "", `[ 1, "a \" b", {"k": null} ]`, `[1,"a \" b",{"k":null}]`},
		{"JSONCompactEachRow", ab, `[1]`, "!has 1 fields, but 2 are expected (a, b)"},
		{"CSV", "", ` a , "b,""c""" ,,\N,x"y`, `["a","b,\"c\"","","\\N","x\"y"]`},
		{"CSV", "", `1,"open`, "!set multiline"},
		{"CSV", "", `"a"b`, "!after its closing quote"},
		{"CSV", ab, "  \n1,x,", `{"a":1,"b":"x"}`},
		{"CSV", ab, "1,x,y", "!has 3 fields"},
		{"TSV", "", "a\\tb\\x41\\%\t\\\\\tc\\\td", `["a\tbA\\%","\\","c\td"]`},
		{"TSV", "", `a\`, "!incomplete escape"},
		{"TSV", "a Array(String)", `['C:\\new','it\'s']`, `{"a":["C:\\new","it's"]}`},
		{"CSV", "", strings.Repeat(",", maxFields), "!more than 65536 fields"},
		{"JSONEachRow", "a Bool", `{"a":"true"}`, "!without quotes"},
		{"JSONEachRow", "a Date; b DateTime", `{"a":19724,"b":20240102}`, `{"a":"2024-01-02","b":"1970-08-23T06:15:02Z"}`},
		{"CSVWithNames", "", "Report,,\na,b,c", `!the header "Report,," has no name for field 3`},
		{"CSVWithNames", "", "a,b\r1,2", "!only LF ends a line"},
		{"TSV", ab, "\t", `{"a":0,"b":""}`},
		{"TSVRaw", "", "a\\\tb\\n", `["a\\","b\\n"]`},
		{"TSKV", "", "tskv\ta\\=b=1\\t2\tc=x=y", `{"a=b":"1\t2","c":"x=y"}`},
		{"TSKV", ab, "a=1\tjunk", "!not of the form name=value"},
		{"Logfmt", "", `a=1  b="x \"y\"\u00e9" flag c= d=/?e=f g="\x1b"`, `{"a":"1","b":"x \"y\"é","flag":"","c":"","d":"/?e=f","g":"\u001b"}`},
		{"Logfmt", ab, `B=x a="2"`, `{"a":2,"b":"x"}`},
		{"Logfmt", "", `a="open`, "!no closing quote"},
		{"Logfmt", "", "just some words", "!no name=value pair"},
		{"TSVWithNames", "", "a\t b \n\t\n1\t2", `{"a":"1","b":"2"}`},
		{"CSVWithNames", ab, ",,\n B ; A ;\n;;\nx,y;1;", `{"a":1,"b":"x,y"}`},
		{"CSVWithNames", "", "sep=|\na,x|b|\n1|2|", `{"a,x":"1","b":"2"}`},
		{"CSVWithNames", "", "\"a;b\",c\n1,2", `{"a;b":"1","c":"2"}`},
		{"CSVWithNames", ab, "a;x, y, z\n1;2", `{"a":1,"b":""}`},
		{"CSVWithNames", "", "a;b,c", "!set format_csv_delimiter"},
		{"CSVWithNames", "", "Monthly report\na,b", `!has 2 fields, but the header "Monthly report" has 1`},
		{"CSVWithNames", ab, "x,y\n1,2", `!the header "x,y" names none of the columns (a, b)`},
		{"CSVWithNames", "", "a,a\n1,2", `!has "a" twice`},
	} {
		expect(t, c.want, parse(t, Options{Name: c.format, Columns: columns(c.columns)}, strings.Split(c.lines, "\n")...), c.lines)
	}
}

func TestRegexp(t *testing.T) {
	for _, c := range []struct{ pattern, columns, line, want string }{
		{`(?P<a>\d+)(-(?P<b>.*))?`, "", "1-x\ny", `{"a":"1","b":"x\ny"}`},
		{`(?P<a>\d+)(-(?P<b>.*))?`, "b Nullable(String); A UInt8", "1", `{"b":null,"A":1}`},
		{`(\d+) (\w+)`, "a UInt8; b String", "1 x", `{"a":1,"b":"x"}`},
		{`(?P<a>x)|y`, "", "xy", "!does not match all"},
	} {
		expect(t, c.want, parse(t, Options{Name: "Regexp", Regexp: c.pattern, Columns: columns(c.columns)}, c.line), c.pattern)
	}
}

func TestWrongOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"JSONEachRow":          {Name: "Parquet"},
		"format_csv_delimiter": {Name: "CSV", Delimiter: ";;"},
		"needs an RE2":         {Name: "Regexp"},
		"unexpected )":         {Name: "Regexp", Regexp: "(?P<a>x))(y"},
		"name its groups":      {Name: "Regexp", Regexp: "(x)"},
		"none of the columns":  {Name: "Regexp", Regexp: "(?P<x>x)", Columns: columns("a String")},
		"use format Regexp":    {Name: "CSV", Regexp: "x"},
		"has one":              {Name: "LineAsString", Columns: columns("a String; b String")},
		"given twice":          {Name: "CSV", Columns: columns("a String; a Bool")},
		"needs a type":         {Name: "CSV", Columns: columns("a")},
		"Map(String, T)":       {Name: "CSV", Columns: columns("a Map(UInt8, String)")},
		"not a time zone":      {Name: "CSV", Columns: columns("a Array(DateTime('Mars'))")},
	} {
		_, err := Compile(o)
		require.ErrorContains(t, err, want)
	}
}

func TestExpressions(t *testing.T) {
	calls := 0
	plus := func(source, name string) *Expression {
		return &Expression{Source: source, Eval: func(row map[string]any) (any, error) {
			calls++
			n, ok := row[name].(int64)
			if !ok {
				return nil, errors.New("no number")
			}
			return n + 1, nil
		}}
	}
	constant := &Expression{Source: `"x"`, Eval: func(map[string]any) (any, error) { calls++; return "x", nil }}
	o := Options{Name: "JSONEachRow", Columns: []Column{
		{Name: "c", Type: "Nullable(UInt8)", Default: plus("this.b + 1", "b")},
		{Name: "b", Type: "UInt8", Default: plus("this.a + 1", "a")},
		{Name: "a", Type: "Nullable(UInt8)"},
		{Name: "s", Type: "String", Materialized: constant},
	}}
	for line, want := range map[string]string{
		`{"a":1,"s":"ignored"}`:     `{"c":3,"b":2,"a":1,"s":"x"}`,
		`{"a":1,"b":null,"c":null}`: `{"c":null,"b":2,"a":1,"s":"x"}`,
		`{}`:                        `!column "b": default failed: "no number"`,
		`{"a":255}`:                 `!column "b": "256"`,
	} {
		expect(t, want, parse(t, o, line), line)
	}
	calls = 0
	parse(t, o, `{"b":1,"c":1}`, `{"b":2,"c":2}`)
	require.Equal(t, 1, calls, "only compiling the constant should evaluate anything")
}

// FuzzFormats holds every splitter to valid JSON, or to a short error on one line.
func FuzzFormats(f *testing.F) {
	for _, seed := range []string{`1,"a""b",[1]`, "1\ta\\x4\t['x']", `{"a":1,"b":"\ud800","c":["x"]}`, `a=1 b="\"" c=[]`, "a=1\tb=\\", `[1, "x", []]`, "\xff\x1b"} {
		f.Add("a,b;c", seed)
		f.Add("a\tb\tc", seed)
	}
	f.Fuzz(func(t *testing.T, header, line string) {
		for _, s := range syntaxes[1:] {
			for _, list := range []string{"", "a Int8; b String; c Array(String)"} {
				o, lines := Options{Name: s.names[0], Columns: columns(list)}, []string{"x" + header, line}
				if s == regexpSyntax {
					o.Regexp = `(?P<a>\d*)(?P<b>.*)`
				}
				if line == "" {
					lines = lines[:1]
				}
				for _, result := range parse(t, o, lines...) {
					if result[0] != '!' {
						require.True(t, json.Valid([]byte(result)), "%s: %q", o.Name, result)
					} else {
						require.Less(t, len(result), 2000)
						require.False(t, strings.ContainsAny(result, "\n\r\x1b"), "%q", result)
					}
				}
			}
		}
	})
}
