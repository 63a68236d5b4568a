package source

import (
	"container/list"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Need says how much a file needs its descriptor. The least needy is closed first.
type Need int

const (
	// Idle files have been read to their end.
	Idle Need = iota
	// Unread files have data waiting.
	Unread
	// Unnamed files cannot be opened again.
	Unnamed
)

// Pool caps the descriptors of its files. It is not safe for concurrent use.
type Pool struct {
	limit    int
	root     string
	reserved bool
	open     [Unnamed + 1]list.List // of *File, least recently used first
}

// NewPool returns a Pool for limit descriptors, or with 0 for half of the
// process's. Unless root is "", no file outside it is opened.
func NewPool(limit int, root string) *Pool {
	if limit == 0 {
		limit = 512
		var rlimit unix.Rlimit
		if unix.Getrlimit(unix.RLIMIT_NOFILE, &rlimit) == nil {
			limit = int(max(1, min(rlimit.Cur/2, math.MaxInt32)))
		}
	}
	return &Pool{limit: limit, root: root}
}

// Len counts the open descriptors.
func (p *Pool) Len() int {
	return p.open[Idle].Len() + p.open[Unread].Len() + p.open[Unnamed].Len()
}

// Close closes every descriptor.
func (p *Pool) Close() {
	for p.evict(Unnamed) {
	}
}

func (p *Pool) evict(upTo Need) bool {
	for need := range upTo + 1 {
		if oldest := p.open[need].Front(); oldest != nil {
			oldest.Value.(*File).Close()
			return true
		}
	}
	return false
}

func (p *Pool) openFile(path string) (int, error) {
	if p.Len() >= p.limit {
		p.evict(Unnamed)
	}
	fd, err := p.openConfined(path)
	// The rest of the process may have taken more than its half.
	for errors.Is(err, syscall.EMFILE) && p.evict(Unread) {
		fd, err = p.openConfined(path)
	}
	if err == nil && p.Len() == 32 && !p.reserved {
		// Linux pauses for milliseconds each time that it doubles a process's
		// table of descriptors. Asking for a high one grows it in one step.
		if high, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, min(p.limit, 1<<14)); err == nil {
			_ = unix.Close(high)
		}
		p.reserved = true
	}
	return fd, err
}

func (p *Pool) openConfined(path string) (fd int, err error) {
	const flag = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY // A FIFO may take the name at any time.
	if p.root == "" {
		err = retry(func() error { fd, err = unix.Open(path, flag|unix.O_CLOEXEC, 0); return err })
		return fd, err
	}
	// os.Root refuses absolute symlinks, so they are resolved first. It still
	// stops one that is swapped in afterwards.
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return 0, err
	}
	rootDir, err := filepath.EvalSymlinks(p.root)
	if err != nil {
		return 0, err
	}
	inside, err := filepath.Rel(rootDir, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		return 0, fmt.Errorf("it leads to %q, outside user_files_path", resolved)
	}
	root, err := os.OpenRoot(rootDir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	f, err := root.OpenFile(inside, flag, 0)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
}
