// Package source gives one generation's bytes from an offset, out of a plain
// file or an archive, within a cap on descriptors.
package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrGone means that a name does not lead to the regular file that was asked for.
var ErrGone = errors.New("the file is gone")

// Inode names a file on a device. It may be reused once the file is deleted.
// It is part of the stored state.
type Inode struct {
	Dev uint64 `json:"dev,string"`
	Ino uint64 `json:"ino,string"`
}

// Info describes a file.
type Info struct {
	Inode   Inode
	Size    int64
	ModTime int64 // Unix nanoseconds
	// Changed also moves when the time above is set back, or the mode is changed.
	Changed int64
	Deleted bool // it has no name in any directory
}

func infoOf(stat *unix.Stat_t) Info {
	return Info{
		Inode:   Inode{Dev: uint64(stat.Dev), Ino: stat.Ino}, //nolint:unconvert // Dev is an int32 on macOS.
		Size:    stat.Size,
		ModTime: stat.Mtim.Nano(),
		Changed: stat.Ctim.Nano(),
		Deleted: stat.Nlink == 0,
	}
}

// retry repeats a call that a signal interrupted, as happens on network file systems.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// StatDir describes what is at path, following symlinks.
func StatDir(path string) (Info, error) {
	var stat unix.Stat_t
	err := retry(func() error { return unix.Stat(path, &stat) })
	return infoOf(&stat), err
}

func statOpen(fd int) (Info, error) {
	var stat unix.Stat_t
	err := retry(func() error { return unix.Fstat(fd, &stat) })
	if err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrGone
	}
	return infoOf(&stat), err
}

// IsMissing reports whether err says that there is no such file.
func IsMissing(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}

// Stat describes the regular file at path. For a symlink it also returns
// where that leads, even if nothing is there.
func Stat(path string) (info Info, target string, err error) {
	var stat unix.Stat_t
	err = retry(func() error { return unix.Lstat(path, &stat) })
	if err == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return Info{}, danglingTarget(path), err
		}
		err = retry(func() error { return unix.Lstat(target, &stat) })
	}
	if err != nil {
		return Info{}, target, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return Info{}, "", ErrGone
	}
	return infoOf(&stat), target, nil
}

func danglingTarget(path string) string {
	const maxLinks = 40
	for range maxLinks {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			break
		}
		next, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path))
		}
		if path = filepath.Clean(next); !filepath.IsAbs(next) {
			path = filepath.Join(dir, next)
		}
	}
	return path
}
