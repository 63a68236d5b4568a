package format

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const bad = ""

// samples maps a type to texts and the JSON that each becomes.
var samples = map[string]map[string]string{
	"Int8":    {"-128": "-128", "+127": "127", "-0": "0", "007": "7", "": "0", "128": bad, "-129": bad, "1.0": bad, "-": bad, "1e1": bad},
	"UInt64":  {"18446744073709551615": "18446744073709551615", "18446744073709551616": bad, "-1": bad},
	"Int64":   {"-9223372036854775808": "-9223372036854775808", "9223372036854775808": bad},
	"Float32": {"0.1": "0.1", "16777217": "16777216", "1e39": bad},
	"Float64": {"+.5": "0.5", "1e3": "1000", "1e300": "1e+300", "nan": "null", "-inf": "null", "1e999": bad, "0x10p0": bad, "1,5": bad},
	"Bool":    {"TRUE": "true", "0": "false", "2": bad, "yes": bad, "": bad},
	"UUID": {
		"123E4567E89B12D3A456426614174000":     `"123e4567-e89b-12d3-a456-426614174000"`,
		"123e4567-e89b-12d3-a456-42661417400g": bad, "123e4567+e89b-12d3-a456-426614174000": bad,
	},
	"IPv4": {"192.0.2.1": `"192.0.2.1"`, "192.000.002.001": `"192.0.2.1"`, "1.2.3.256": bad, "::1": bad},
	"IPv6": {"2001:DB8:0::1": `"2001:db8::1"`, "192.0.2.1": `"::ffff:192.0.2.1"`, "::1.2.3.4": `"::1.2.3.4"`, "::1": `"::1"`, "fe80::1%eth0": bad},
	"Date": {
		"2024-02-29": `"2024-02-29"`, "20240102": `"2024-01-02"`, "19724": bad, "2149-06-06": `"2149-06-06"`,
		"2024-01-02T23:59:59Z": `"2024-01-02"`, "2023-02-29": bad, "2024-00-01": bad, "2024-01-00": bad, "2149-06-07": bad, "1700000000": bad, "01/02/2024": bad,
	},
	"DateTime": {
		"1704164645": `"2024-01-02T03:04:05Z"`, "1704164645.9": `"2024-01-02T03:04:05Z"`, "2024/01/02 03:04:05": `"2024-01-02T03:04:05Z"`,
		"02/Jan/2024:04:04:05 +0100": `"2024-01-02T03:04:05Z"`, "Tue, 2 Jan 2024 03:04:05 GMT": `"2024-01-02T03:04:05Z"`,
		"2024-01-02 03:04:05 UTC": `"2024-01-02T03:04:05Z"`, "20240102T030405Z": `"2024-01-02T03:04:05Z"`, "2024-01-02T03:04-05": `"2024-01-02T08:04:00Z"`,
		"2024-01-02 24:00:00": bad, "2024-01-02 03:04:05 CST": bad, "1969-12-31 23:59:59": bad, "4294967296": bad, "20240230": bad, "01.02": bad, "20240102030405": `"2024-01-02T03:04:05Z"`, "1700000000123": bad, "": bad,
	},
	"DateTime('Europe/Berlin')": {
		"2024-07-02": `"2024-07-01T22:00:00Z"`, "2024-07-02 03:00:00Z": `"2024-07-02T03:00:00Z"`,
		"2024-10-27 02:30:00": `"2024-10-27T00:30:00Z"`, "2024-10-27 03:00:00": `"2024-10-27T02:00:00Z"`,
		"2024-03-31 02:30:00": `"2024-03-31T00:30:00Z"`, "2024-03-31 03:00:00": `"2024-03-31T01:00:00Z"`,
	},
	"DateTime64(3)": {
		"1704164645678": `"2024-01-02T03:04:05.678Z"`, "1704164645.6": `"2024-01-02T03:04:05.600Z"`, "-1": `"1969-12-31T23:59:59.999Z"`,
		"2024-01-02 03:04:05,678999999999": `"2024-01-02T03:04:05.678Z"`, "9223372036854775807": bad, "1899-12-31": bad,
	},
	"DateTime64(9, 'UTC')":      {"1704164645123456789": `"2024-01-02T03:04:05.123456789Z"`, "2263-01-01": bad},
	"Array(Nullable(String))":   {`['a\'b', NULL, "c\n"]`: `["a'b",null,"c\n"]`, "[]": "[]", "['a'": bad, "['a": bad, "a": bad, "{}": bad, "[1,]": bad},
	"Map(String, Array(UInt8))": {`{'k':[1, "2",null]}`: `{"k":[1,2,0]}`, `{'k':[256]}`: bad, `{'k':"[1]"}`: bad},
}

func convert(t *testing.T, typeName, value string) string {
	kind, err := parseType(typeName)
	require.NoError(t, err)
	out, ok := kind.append(nil, field{Kind: text, Text: []byte(value)})
	if !ok {
		return bad
	}
	return string(out)
}

func TestTypes(t *testing.T) {
	for typeName, values := range samples {
		for value, want := range values {
			require.Equal(t, want, convert(t, typeName, value), "%q as %s", value, typeName)
		}
	}
}

// FuzzTypes checks that what a type writes is JSON that it reads back unchanged.
func FuzzTypes(f *testing.F) {
	for _, values := range samples {
		for value := range values {
			f.Add(value)
		}
	}
	f.Fuzz(func(t *testing.T, value string) {
		for typeName := range samples {
			if out := convert(t, typeName, value); out != bad && out != "null" {
				require.True(t, json.Valid([]byte(out)), "%s: %s", typeName, out)
				require.Equal(t, out, convert(t, typeName, strings.Trim(out, `"`)), typeName)
			}
		}
		want, err := time.Parse(time.RFC3339Nano, value)
		if got, ok := parseCalendar([]byte(value), time.UTC); ok && err == nil {
			require.True(t, want.Equal(got), "%v is not %v", got, want)
		}
	})
}
