// Package pattern decides which names the paths and exclude settings select,
// and walks the directories that can hold them.
package pattern

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Set is a compiled selection of absolute paths.
type Set struct {
	include      node
	excludePaths node
	excludeNames node
	patterns     []string
	bases        []string
	root         string
}

// Compile builds a Set. A relative path is resolved against the working
// directory, or against root if there is one, which no path may then leave.
func Compile(paths, exclude []string, root string) (*Set, error) {
	if len(paths) == 0 {
		return nil, errors.New("paths: the list is empty; give at least one file, directory or glob")
	}
	cwd, err := os.Getwd()
	if err != nil && slices.ContainsFunc(append([]string{root}, paths...), isRelative) {
		return nil, fmt.Errorf("paths: %w", err)
	}
	s := &Set{root: root}
	if isRelative(root) {
		s.root = filepath.Join(cwd, root)
	} else if root != "" {
		s.root = filepath.Clean(root)
	}
	for _, path := range paths {
		if err := s.addPath(cwd, path); err != nil {
			return nil, fmt.Errorf("paths: %q is not allowed: %w", path, err)
		}
	}
	for _, glob := range exclude {
		if err := s.addExclude(cwd, glob); err != nil {
			return nil, fmt.Errorf("exclude: %q is not allowed: %w", glob, err)
		}
	}
	return s, nil
}

func isRelative(path string) bool {
	return path != "" && !filepath.IsAbs(path)
}

// anchor splits a path into the absolute directory that it starts from, in
// which no character is special, and the rest.
func (s *Set) anchor(cwd, path string) (dir, rest string) {
	if filepath.IsAbs(path) {
		return "/", filepath.Clean(path)[1:]
	}
	dir, rest = cwd, filepath.Clean(path)
	if s.root != "" && !Within(s.root, filepath.Join(cwd, path)) {
		dir = s.root
	}
	for rest == ".." || strings.HasPrefix(rest, "../") {
		dir, rest = filepath.Dir(dir), strings.TrimPrefix(rest[2:], "/")
	}
	return dir, rest
}

func (s *Set) addPath(cwd, path string) error {
	if path == "" {
		return errors.New("give a file, directory or glob")
	}
	dir, rest := s.anchor(cwd, path)
	whole := filepath.Join(dir, rest)
	s.patterns = append(s.patterns, whole)
	// Every path also stands for itself, a file or a directory of files.
	if err := s.addLiteral(whole); err != nil {
		return err
	}
	special := strings.IndexAny(rest, "*?{")
	if _, err := os.Lstat(whole); err == nil || special < 0 {
		s.bases = append(s.bases, whole)
		return nil
	}
	s.bases = append(s.bases, filepath.Join(dir, filepath.Dir(rest[:special+1])))
	if strings.HasSuffix(path, "/") {
		rest += "/*"
	}
	alternatives, err := expand(rest)
	if err != nil {
		return err
	}
	for _, alternative := range alternatives {
		if slices.Contains(parts(alternative), "..") {
			return errors.New(`".." cannot stand inside braces`)
		}
		if err := s.include.literal(dir).add(alternative); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) addLiteral(path string) error {
	if s.root != "" && !Within(s.root, path) && !resolvesWithin(s.root, path) {
		return fmt.Errorf("it lies outside user_files_path %q", s.root)
	}
	n := s.include.literal(path)
	n.match = true
	return n.add("*")
}

// resolvesWithin allows for a root that is itself reached through a symlink.
func resolvesWithin(root, path string) bool {
	resolved, err := filepath.EvalSymlinks(root)
	return err == nil && Within(resolved, path)
}

func (s *Set) addExclude(cwd, glob string) error {
	alternatives, err := expand(glob)
	if err != nil {
		return err
	}
	for _, alternative := range alternatives {
		at := &s.excludeNames
		switch {
		case strings.HasPrefix(alternative, "**/"):
			at = &s.excludePaths
		case strings.Contains(alternative, "/"):
			var dir string
			dir, alternative = s.anchor(cwd, alternative)
			at = s.excludePaths.literal(dir)
		}
		if err := at.add(alternative); err != nil {
			return err
		}
	}
	return nil
}

// Within reports whether the clean path is dir or lies below it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Match reports whether a file with this absolute path is selected.
func (s *Set) Match(path string) bool {
	return s.include.follow(path).match() && !s.excluded(path)
}

func (s *Set) excluded(path string) bool {
	return s.excludeNames.follow(filepath.Base(path)).match() || s.excludePaths.follow(path).match()
}

// Patterns returns the paths as they were given, made absolute.
func (s *Set) Patterns() []string {
	return s.patterns
}

// Root returns the absolute directory that confines the set, or "".
func (s *Set) Root() string {
	return s.root
}

// Bases returns each pattern's part before any glob: a directory, or for a
// literal path that path.
func (s *Set) Bases() []string {
	return s.bases
}
