// Package disk is the only way to the file systems that hold logs. It is an
// interface so that a Guard can survive a call that hangs, and so that tests
// can put a fake in its place.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
)

// FS is the calls that are made by name. Paths are absolute.
type FS interface {
	// Lstat describes a name, and Stat what it leads to.
	Lstat(path string) (Info, error)
	Stat(path string) (Info, error)
	Readlink(path string) (string, error)
	// List returns up to limit entries of a directory, or with 0 all of them.
	List(dir string, limit int) ([]Entry, error)
	// Open opens a file for reading, and does not wait for a FIFO's writer.
	Open(path string) (File, error)
	Remove(path string) error
}

// File is an open descriptor.
type File interface {
	io.ReaderAt
	Stat() (Info, error)
	// SkipHole returns the first offset from this one on that the file system
	// does not know to be a hole.
	SkipHole(offset int64) (int64, error)
	Close()
}

// Kind is the sort of thing that a name stands for.
type Kind uint8

// The kinds. FIFOs, sockets and devices are Other.
const (
	Other Kind = iota
	Regular
	Directory
	Symlink
)

// Entry is a name in a directory.
type Entry struct {
	Name string
	Kind Kind
}

// Inode names a file on a device. It may be reused once the file is deleted.
// It is part of the stored state.
type Inode struct {
	Dev uint64 `json:"dev,string"`
	Ino uint64 `json:"ino,string"`
}

// Info describes a file. Times are Unix nanoseconds.
type Info struct {
	Inode   Inode
	Size    int64
	ModTime int64
	// Changed also moves when ModTime is set back, or the mode is changed.
	Changed int64
	Kind    Kind
	// Deleted says that the file has no name in any directory.
	Deleted bool
}

// ErrGone means that a name does not lead to the regular file that was asked for.
var ErrGone = errors.New("the file is gone")

// ErrStalled means that a call was given up, or not tried, because its file
// system does not answer.
var ErrStalled = errors.New("the file system does not answer")

// IsMissing reports whether err says that there is no such file.
func IsMissing(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Within reports whether the clean path is dir or lies below it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Join is filepath.Join for a clean directory and one name, at a fraction of its cost.
func Join(dir, name string) string {
	if dir == "/" {
		return dir + name
	}
	return dir + "/" + name
}

// Parent is filepath.Dir for a clean absolute path, at a fraction of its cost.
func Parent(path string) string {
	return path[:min(len(path), max(1, strings.LastIndexByte(path, '/')))]
}

// Read returns up to n bytes from offset.
func Read(r io.ReaderAt, offset int64, n int) ([]byte, error) {
	buf := make([]byte, n)
	n, err := r.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buf[:n], err
}

// Links is the part of an FS that it takes to follow symlinks.
type Links interface {
	Lstat(path string) (Info, error)
	Readlink(path string) (string, error)
}

// Resolve returns path without symlinks. With an error it still returns where
// the path was found to lead, since a link's target may be created later.
func Resolve(links Links, path string) (string, error) {
	const maxLinks = 40
	resolved, rest := "/", path
	for followed := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		if name == "" || name == "." || name == ".." {
			resolved = next
			continue
		}
		info, err := links.Lstat(next)
		if err == nil && info.Kind != Symlink {
			resolved = next
			continue
		}
		var target string
		if err == nil {
			target, err = links.Readlink(next)
		}
		followed++
		if err == nil && followed > maxLinks {
			err = syscall.ELOOP
		}
		if err != nil {
			return filepath.Join(next, rest), err
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}
