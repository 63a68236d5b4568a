package pattern

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Visitor receives what a walk finds.
type Visitor interface {
	// Enter comes before a directory is read. False skips it.
	Enter(dir string) bool
	// File gets each entry that is not a directory, selected or not.
	File(path string, selected bool)
	// Leave comes after a directory's entries, with the error from listing it.
	Leave(dir string, err error)
}

// Walk visits every directory at or below from that holds, or may come to
// hold, a selected file or the way to one. "**" does not follow symlinks to
// directories, so a loop cannot trap it; other parts do.
func (s *Set) Walk(from string, v Visitor) {
	parent, name := filepath.Split(from)
	if name == "" {
		s.walk(from, s.include.follow(from), v)
	} else if info, err := os.Lstat(from); err == nil {
		s.descend(from, info.Mode().Type(), s.include.follow(parent), v)
	}
}

// descend walks path, an entry of the directory at places, if it is a directory.
func (s *Set) descend(path string, kind fs.FileMode, at places, v Visitor) (isDir bool) {
	if kind == fs.ModeSymlink {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return false
		}
	} else if !kind.IsDir() {
		return false
	}
	if next := at.step(nil, filepath.Base(path), kind.IsDir()); next.leadOn() {
		s.walk(path, next, v)
	}
	return true
}

func (s *Set) walk(dir string, at places, v Visitor) {
	names, literal := at.literalNames()
	if literal && s.passThrough(dir, names, at, v) || !v.Enter(dir) {
		return
	}
	entries, err := list(dir)
	if err != nil && literal {
		// Names that are known need no permission to list.
		entries, err = statAll(dir, names)
	}
	var next places
	for _, entry := range entries {
		path := join(dir, entry.Name())
		if !s.descend(path, entry.Type(), at, v) {
			next = at.step(next[:0], entry.Name(), true)
			v.File(path, next.match() && !s.excluded(path))
		}
	}
	v.Leave(dir, err)
}

// passThrough walks on without listing dir, if it is only the way to
// directories that exist. A symlink to one does not count: it may be repointed.
func (s *Set) passThrough(dir string, names []string, at places, v Visitor) bool {
	entries, err := statAll(dir, names)
	if err != nil || len(entries) < len(names) || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) {
		return false
	}
	for _, entry := range entries {
		s.descend(join(dir, entry.Name()), entry.Type(), at, v)
	}
	return true
}

// literalNames returns the only names that lead on from here, unless a
// wildcard does too or they are so many that a listing is cheaper.
func (p places) literalNames() (names []string, ok bool) {
	for _, n := range p {
		if n.loops || n.globs != nil || len(n.names) > 64 {
			return nil, false
		}
		names = slices.AppendSeq(names, maps.Keys(n.names))
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

func list(dir string) ([]fs.DirEntry, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	entries, err := f.ReadDir(-1)
	return entries, errors.Join(err, f.Close())
}

func statAll(dir string, names []string) (entries []fs.DirEntry, failed error) {
	for _, name := range names {
		if info, err := os.Lstat(join(dir, name)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			failed = err
		}
	}
	return entries, failed
}

func join(dir, name string) string {
	if dir == "/" {
		return dir + name
	}
	return dir + "/" + name
}
