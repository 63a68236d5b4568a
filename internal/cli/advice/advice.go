// Package advice finds what is valid in a config and yet destroys records: a
// block of many that is fed to something which takes a message for one.
package advice

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const remedy = "takes each message for one record, but with emit: blocks a message is many, and all but one may be lost. " +
	"To add a field, use a constant column, such as { name: host, type: String, materialized: hostname() }. " +
	"Otherwise use emit: records, or put unarchive: { format: lines } first."

// OnConfig returns the warnings for a config that Benthos has parsed.
func OnConfig(parsed any) []string {
	text, err := yaml.Marshal(parsed) // Parts of it are still YAML nodes.
	if err != nil {
		return nil
	}
	return onYAML(text)
}

// OnFiles returns the warnings for the files, globs and directories of a
// command line. What cannot be read or parsed is left for Benthos to report.
func OnFiles(targets []string) (warnings []string) {
	for _, target := range targets {
		roots, _ := filepath.Glob(filepath.Clean(strings.TrimSuffix(target, "...")))
		for _, root := range roots {
			_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
				if ext := filepath.Ext(path); path == root || ext == ".yaml" || ext == ".yml" {
					for _, warning := range onYAML(readConfig(path)) {
						warnings = append(warnings, path+": "+warning)
					}
				}
				return nil
			})
		}
	}
	return warnings
}

func readConfig(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // A pipe can be read only once.
		return nil
	}
	text, _ := os.ReadFile(path)
	variable := regexp.MustCompile(`\$\{([\w.]+)(?::([^}]*))?\}`)
	return variable.ReplaceAllFunc(text, func(reference []byte) []byte {
		parts := variable.FindSubmatch(reference)
		return []byte(cmp.Or(os.Getenv(string(parts[1])), string(parts[2])))
	})
}

type object = map[string]any

func onYAML(text []byte) []string {
	var config object
	if yaml.Unmarshal(text, &config) != nil {
		return nil
	}
	f := flow{config: config, entered: map[string]bool{}}
	if f.input("input", config["input"]) && f.processors("pipeline.processors", field(config["pipeline"], "processors")) {
		f.output("output", config["output"])
	}
	return f.warnings
}

// flow follows blocks through a config. Its methods report whether blocks come out of a part.
type flow struct {
	config   object
	entered  map[string]bool // Resources may refer to each other.
	warnings []string
}

func field(node any, name string) any {
	fields, _ := node.(object)
	return fields[name]
}

// children calls visit for each part of a list or an object, except its processors.
func children(path string, node any, visit func(path string, child any)) {
	switch node := node.(type) {
	case []any:
		for i, child := range node {
			visit(fmt.Sprintf("%s.%d", path, i), child)
		}
	case object:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			if name != "processors" {
				visit(path+"."+name, node[name])
			}
		}
	}
}

// resource calls visit for the resource of this kind that node refers to.
func (f *flow) resource(kind string, node any, visit func(path string, resource any)) {
	label, refers := field(node, "resource").(string)
	if !refers || f.entered[kind+label] {
		return
	}
	f.entered[kind+label] = true
	children(kind, f.config[kind], func(path string, resource any) {
		if field(resource, "label") == label {
			visit(path, resource)
		}
	})
}

func (f *flow) input(path string, node any) bool {
	blocks := field(field(node, "filelog"), "emit") == "blocks"
	visit := func(path string, child any) { blocks = f.input(path, child) || blocks }
	children(path, node, visit)
	f.resource("input_resources", node, visit)
	return blocks &&
		f.processors(path+".batching.processors", field(field(node, "batching"), "processors")) &&
		f.processors(path+".processors", field(node, "processors"))
}

func (f *flow) output(path string, node any) {
	if f.admitsBlocks(path, node) && f.processors(path+".processors", field(node, "processors")) {
		children(path, node, f.output)
		f.resource("output_resources", node, f.output)
	}
}

// admitsBlocks looks at the check of a switch's case. A bad record is a message of its own.
func (f *flow) admitsBlocks(path string, node any) bool {
	check, _ := field(node, "check").(string)
	if strings.HasPrefix(strings.TrimSpace(check), "errored()") && !strings.Contains(check, "||") {
		return false
	}
	if readsFields(check) {
		f.warnings = append(f.warnings, path+".check "+remedy)
	}
	return true
}

func (f *flow) processors(path string, list any) bool {
	blocks := true
	children(path, list, func(path string, processor any) { blocks = blocks && f.processor(path, processor) })
	return blocks
}

func (f *flow) processor(path string, node any) bool {
	blocks := true
	fields, _ := node.(object)
	for name, settings := range fields {
		switch path := path + "." + name; name {
		case "unarchive":
			blocks = false
		case "mapping", "mutation", "bloblang":
			if mapping, _ := settings.(string); !suitsBlocks(mapping) {
				f.warnings = append(f.warnings, path+" "+remedy)
			}
		case "jq", "jmespath", "json_schema", "grok", "parse_log", "branch", "workflow", "dedupe", "group_by":
			f.warnings = append(f.warnings, path+" "+remedy)
		case "try", "for_each", "processors":
			blocks = f.processors(path, settings)
		case "while", "parallel", "retry", "cached":
			blocks = f.processors(path+".processors", field(settings, "processors"))
		case "switch":
			children(path, settings, func(path string, option any) {
				if f.admitsBlocks(path, option) {
					f.processors(path+".processors", field(option, "processors"))
				}
			})
		case "resource":
			f.resource("processor_resources", node, func(path string, resource any) { blocks = f.processor(path, resource) })
		}
	}
	return blocks
}

func readsFields(bloblang string) bool {
	return bloblang != "" && regexp.MustCompile(`\bthis\b|\bjson\(`).MatchString(bloblang)
}

// suitsBlocks reports whether a mapping splits a message into its lines, or only sets metadata.
func suitsBlocks(mapping string) bool {
	if strings.Contains(mapping, `.split("\n")`) {
		return true
	}
	for line := range strings.Lines(mapping) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "meta" && words[0] != "let" && words[0][0] != '#' {
			return false
		}
	}
	return !readsFields(mapping)
}
