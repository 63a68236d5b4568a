package source

import (
	"bytes"
	"container/list"
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// File is one inode. Its descriptor comes and goes under the pool's cap.
type File struct {
	// Path is the name by which it is opened again.
	Path string

	inode Inode
	pool  *Pool
	fd    int // An os.File would add system calls and a finalizer to each of thousands.
	need  Need
	place *list.Element // nil while it is closed
}

// File returns a closed File.
func (p *Pool) File(path string, inode Inode) *File {
	return &File{Path: path, inode: inode, pool: p, need: Unread}
}

// Open makes sure that f has a descriptor. It fails with ErrGone if Path now
// leads elsewhere.
func (f *File) Open() error {
	if f.place != nil {
		f.pool.open[f.need].MoveToBack(f.place)
		return nil
	}
	fd, err := f.pool.openFile(f.Path)
	if IsMissing(err) {
		return ErrGone
	} else if err != nil {
		return err
	}
	info, err := statOpen(fd)
	if err == nil && info.Inode != f.inode {
		err = ErrGone
	}
	if err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	f.fd, f.place = fd, f.pool.open[f.need].PushBack(f)
	return nil
}

// IsOpen reports whether f holds a descriptor, which keeps its inode from being reused.
func (f *File) IsOpen() bool {
	return f.place != nil
}

// SetNeed places f in the order of closing.
func (f *File) SetNeed(need Need) {
	if f.place != nil && need != f.need {
		f.pool.open[f.need].Remove(f.place)
		f.place = f.pool.open[need].PushBack(f)
	}
	f.need = need
}

// Close gives up the descriptor until the next use.
func (f *File) Close() {
	if f.place != nil {
		f.pool.open[f.need].Remove(f.place)
		_ = unix.Close(f.fd) // It was only read.
		f.place = nil
	}
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	for err = f.Open(); err == nil && n < len(p); {
		var more int
		err = retry(func() error { more, err = unix.Pread(f.fd, p[n:], offset+int64(n)); return err })
		if n += max(0, more); more == 0 && err == nil {
			err = io.EOF
		}
	}
	return n, err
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

// Stat describes the file, whether or not it still has a name.
func (f *File) Stat() (Info, error) {
	if err := f.Open(); err != nil {
		return Info{}, err
	}
	return statOpen(f.fd)
}

// SkipHole returns the first offset from this one on that the file system
// does not know to be a hole.
func (f *File) SkipHole(offset int64) (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return offset, err
	}
	next, err := unix.Seek(f.fd, offset, unix.SEEK_DATA)
	switch {
	case errors.Is(err, syscall.ENXIO): // A hole up to the end.
		return max(offset, info.Size), nil
	case err != nil: // The file system cannot tell.
		return offset, nil
	}
	return next, nil
}

// FindData looks for a byte that is not zero, with at most one read of size
// bytes. If it finds none, it returns where to go on, or io.EOF.
func (f *File) FindData(offset int64, size int) (next int64, found bool, err error) {
	if offset, err = f.SkipHole(offset); err != nil {
		return offset, false, err
	}
	buf := make([]byte, size)
	n, err := f.ReadAt(buf, offset)
	rest := bytes.TrimLeft(buf[:n], "\x00")
	if len(rest) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return offset + int64(n-len(rest)), len(rest) > 0, err
}
