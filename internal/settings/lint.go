package settings

import (
	"strings"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/bloblang"
	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"
)

// A lint rule can only be Bloblang, and Benthos parses it with the global
// functions. So the rule is a call of this function, which runs the same Go
// code as the constructor.
const lintFunction = "filelog_lint"

var lintRule = sync.OnceValue(func() string {
	spec := bloblang.NewPluginSpec().
		Description("Lists what is wrong with the settings of a `filelog` input. It is that input's lint rule.").
		Param(bloblang.NewAnyParam("settings"))
	bloblang.MustRegisterFunctionV2(lintFunction, spec, func(args *bloblang.ParsedParams) (bloblang.Function, error) {
		values, err := args.Get("settings")
		return func() (any, error) { return lint(values), nil }, err
	})
	return "root = " + lintFunction + "(this)"
})

// bareSpec is the fields without the lint rule.
var bareSpec = sync.OnceValue(func() *service.ConfigSpec {
	return service.NewConfigSpec().Fields(allFields()...)
})

func parseValues(values any) (*service.ParsedConfig, error) {
	text, err := yaml.Marshal(struct {
		Settings any `yaml:"settings,flow"` // The block style loses a text that is one line break.
	}{values})
	if err != nil {
		return nil, err
	}
	return bareSpec().ParseYAML(strings.TrimPrefix(string(text), "settings: "), nil)
}

// lint returns a line for each fault of the settings.
func lint(values any) []any {
	conf, err := parseValues(values)
	if err != nil { // Benthos itself reports a field that is missing or of the wrong type.
		return nil
	}
	f := &fields{conf: conf, linting: true}
	f.settings()
	var lines []any
	for _, fault := range f.faults {
		lines = append(lines, strings.ReplaceAll(fault.Error(), "\n", " "))
	}
	return lines
}
