// Package advice finds what is valid in a config and yet destroys records: a
// block of many that is fed to something which takes a message for one, and
// records that would share standard output with the log.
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

type object = map[string]any

// Config is a config or a file of resources. One that cannot be read or parsed
// is empty, and is left for Benthos to report.
type Config struct {
	prefix string
	parts  object
}

// Parsed takes a config that Benthos has parsed.
func Parsed(config any) Config {
	text, _ := yaml.Marshal(config) // Parts of it are still YAML nodes.
	return fromYAML("", text)
}

// Files reads the files, globs and directories of a command line.
func Files(targets []string) (configs []Config) {
	for _, target := range targets {
		roots, _ := filepath.Glob(filepath.Clean(strings.TrimSuffix(target, "...")))
		for _, root := range roots {
			_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
				if ext := filepath.Ext(path); path == root || ext == ".yaml" || ext == ".yml" {
					configs = append(configs, fromYAML(path+": ", readConfig(path)))
				}
				return nil
			})
		}
	}
	return configs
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

func fromYAML(prefix string, text []byte) Config {
	var parts object
	if yaml.Unmarshal(text, &parts) != nil {
		return Config{}
	}
	return Config{prefix, parts}
}

// HasStdoutResource finds the stdout outputs that cannot announce themselves
// in time, since Benthos makes a resource only when it is first used.
func (c Config) HasStdoutResource() (found bool) {
	var visit func(string, any)
	visit = func(path string, node any) {
		_, isStdout := field(node, "stdout").(object)
		found = found || isStdout
		children(path, node, visit)
	}
	visit("", c.parts["output_resources"])
	return found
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
