package input

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/read/format"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
)

// Lint rules can only be Bloblang, and only its core, which every build has.
// The constructor checks the same in Go, since linting can be turned off, and
// a test holds the two together. Bloblang is slow to parse: a mapping for each
// field would add 80 ms to every start, so the fields' rules are one table.

const (
	off = "off"

	durationRule = "use a duration of 0 or more with its unit, such as 500ms, 5s or 1h"
	countRule    = "use a whole number of 0 or more"
	factorRule   = "use a number of 1 or more"
	sizeRule     = "use a size from 1B to 1GiB, such as 64KiB or 16MiB"
	regexpRule   = "use an RE2 expression"
	pathRule     = "use a path without a NUL"
	needsDir     = "it needs metadata_dir, since a change of paths would otherwise start afresh and skip lines"

	durationSyntax = `\+?0|\+?((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+`
	sizeSyntax     = `(?i)(0*[1-9]\d{0,9}|\d*\.\d+) *([km]i?)?b?|(1|1?\.\d+|0\.\d+) *gi?b?`
	typeSyntax     = `|\s*((Nullable|LowCardinality|Array)\s*\(\s*|Map\s*\(\s*(String|LowCardinality\(String\))\s*,\s*)*` +
		`(String|Bool|U?Int(8|16|32|64)|Float(32|64)|Date|UUID|IPv[46]|DateTime(\s*\([^()]*\))?|DateTime64\s*\(\s*\d\s*(,[^()]*)?\))[\s)]*`
)

func oneOf(names []string) string {
	return "use one of " + strings.Join(names, ", ")
}

func anyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return strings.Join(quoted, "|")
}

// fieldRule refuses a value that does not match Syntax. With If, it holds only
// where the field of that name matches When; an absent one counts as "".
type fieldRule struct {
	Field, Syntax, Allowed string
	If, When               string
}

func fieldRules() []fieldRule {
	rules := []fieldRule{
		{Field: fieldPaths, Syntax: `\[.+\]`, Allowed: "give at least one file, directory or glob"},
		{Field: fieldFormat, Syntax: "(?i)" + anyOf(format.Names()), Allowed: oneOf(format.Names())},
		{Field: fieldDelimiter, Syntax: `[^"\r\n\x00\x{80}-\x{10FFFF}]?`, Allowed: format.DelimiterRule},
		{Field: fieldEncoding, Syntax: `(?i)\s*(|` + anyOf(strings.Fields(encodingLabels)) + `)\s*`, Allowed: frame.ErrEncoding.Error()},
		{Field: fieldMaxRecordSize, Syntax: sizeSyntax, Allowed: sizeRule},
		{Field: fieldBackoffFactor, Syntax: `[1-9]\d*(\.\d*)?(e\+\d+)?`, Allowed: factorRule},
		{Field: fieldMultiline + "." + fieldStartPattern, Syntax: ".+", Allowed: regexpRule},
		{Field: fieldStartPosition, Syntax: "beginning", Allowed: needsDir, If: fieldMetadataDir},
		{Field: fieldIgnoreOlder, Syntax: "[^1-9]*", Allowed: needsDir, If: fieldMetadataDir},
		{Field: fieldRegexp, Allowed: "use format Regexp with it", If: fieldFormat, When: "(?i)|[^r].*|rawblob"},
		{Field: fieldFormat, Syntax: "(?i)|[^r].*|rawblob", Allowed: "it needs an RE2 expression in format_regexp", If: fieldRegexp},
		{Field: fieldRegexp, Syntax: `|.*\(\?P?<.*`, Allowed: "name its groups, or give it one group for each column", If: fieldColumns, When: `|\[\]`},
	}
	for name, values := range choices {
		rules = append(rules, fieldRule{Field: name, Syntax: anyOf(values), Allowed: oneOf(values)})
	}
	for rule, names := range map[fieldRule][]string{
		{Syntax: `[^\x00]*`, Allowed: pathRule}:                                {fieldRoot, fieldMetadataDir},
		{Syntax: durationSyntax, Allowed: durationRule}:                        {fieldCommitInterval, fieldCloseRemoved, fieldMultiline + "." + fieldTimeout},
		{Syntax: "|off|" + durationSyntax, Allowed: durationRule + ", or off"}: {fieldIgnoreOlder, fieldPartialTimeout},
		{Syntax: `\d+|\d\.?\d*e\+\d+`, Allowed: countRule}: {
			fieldMaxOpenFiles, fieldTurnRecords, fieldBatchRecords, fieldPollTimeout, fieldThreads, fieldBackoffInit, fieldBackoffMax,
		},
	} {
		for _, rule.Field = range names {
			rules = append(rules, rule)
		}
	}
	return rules
}

// lintRule returns the mapping that lints a whole config.
func lintRule() string {
	rules := fieldRules()
	slices.SortStableFunc(rules, func(a, b fieldRule) int { return strings.Compare(a.Field, b.Field) })
	for i, r := range rules {
		rules[i].Syntax, rules[i].When = `^(?s:`+r.Syntax+`)$`, `^(?s:`+r.When+`)$`
	}
	table, _ := json.Marshal(rules) // They hold only strings.
	return fmt.Sprintf(`
let conf = this
let refuse = "%%v: %%q is not allowed: %%v"
let columns = this.columns | []
let init = this.%[4]s | 500
let max = this.%[5]s | 32000
root = []
root."-" = """%[1]s""".parse_json().map_each(r -> if $conf.get(r.Field) != null &&
  (r.If == "" || $conf.get(r.If).or("").string().re_match(r.When)) && !$conf.get(r.Field).string().re_match(r.Syntax) {
  $refuse.format(r.Field, $conf.get(r.Field).string(), r.Allowed)
} else { false })
root."-" = ["format_regexp", "multiline.start_pattern"].map_each(f -> "".re_match($conf.get(f).or("").string()).catch($refuse.format(f, $conf.get(f), %[2]q)))
root."-" = ["paths", "exclude"].map_each(f -> $conf.get(f).map_each(p -> if f + p == "paths" || p.re_replace_all("{[^}]*{.*", "").re_find_all("{[^}]*}").fold(1.0, g -> g.tally *
  g.value.re_find_all_submatch("^{(\\d+)\\.\\.(\\d+)}$").index(0).slice(1).map_each(this.number()).(this.max() - this.min() + 1).catch(g.value.split(",").length())) > %[3]d {
  $refuse.format(f, p, "give a file, directory or glob, with at most %[3]d alternatives")
} else { false }).catch([]))
root."-" = if $init.number() > $max.number() { $refuse.format(%[4]q, $init.string(), "use at most %[5]s, which is " + $max.string()) }.catch([])
root."-" = if $columns.length() > 0 { $columns.map_each(c -> match {
  !c.type.or("").re_match(%[6]q) || c.type.or("").split("(").length() != c.type.or("").split(")").length() => $refuse.format("columns.type", c.type, %[7]q)
  c.default != null && c.materialized != null => $refuse.format("columns", c.name, "only one of default and materialized is allowed")
  c.type.or("") == "" && (c.default.or(c.materialized) != null || !c.name.re_match(%[8]q)) => $refuse.format("columns", c.name, %[9]q)
  $columns.filter(this.name == c.name).length() > 1 || c.name == "" => $refuse.format("columns", c.name, "it is empty or given twice")
  _ => false
}) }.catch([])
root."-" = if this.format.or("LineAsString").re_match("(?i)AsString|RawBLOB") && $columns != [] && $columns.filter(this.type.or("") != "" && this.materialized == null).length() != 1 {
  "columns: LineAsString has one field: set format, or keep one column that takes a field"
}.catch([])
`, table, regexpRule, pattern.MaxAlternatives, fieldBackoffInit, fieldBackoffMax, "^(?s:"+typeSyntax+")$", format.TypeRule,
		"^("+anyOf(format.VirtualNames)+")$", "it needs a type; only "+strings.Join(format.VirtualNames, ", ")+" go without, and without an expression")
}
