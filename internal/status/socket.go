package status

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	socketName = "status.sock"
	// maxAddress is the longest path that a socket can have on macOS. Linux allows 107.
	maxAddress = 103
	// patience bounds one answer, so that a client that was suspended holds nothing for long.
	patience = 10 * time.Second
)

// ErrStopped means that no input serves the directory.
var ErrStopped = errors.New("the input is not running")

type answer struct {
	Report  Report
	Failure string
}

// Server answers status commands. It does nothing while nobody asks.
type Server struct {
	listener *net.UnixListener
	path     string
	socket   os.FileInfo
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Serve listens in dir, whose lock the caller holds, for dir's owner and root.
func Serve(dir string, report func(context.Context) (Report, error)) (*Server, error) {
	s := &Server{path: filepath.Join(dir, socketName)}
	// A process that was killed leaves its socket behind.
	if err := os.Remove(s.path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	err := withAddress(dir, func(address string) (err error) {
		s.listener, err = listen(address)
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.socket, err = handOver(dir, s.path); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.serving.Go(func() { s.accept(ctx, report) })
	return s, nil
}

func listen(address string) (*net.UnixListener, error) {
	// Linux gives the file the mode that the socket had before, so that it is never open to others.
	var modeErr error
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) { modeErr = syscall.Fchmod(int(fd), 0o600) })
	}}
	opened, err := config.Listen(context.Background(), "unix", address)
	if err != nil {
		return nil, err
	}
	listener := opened.(*net.UnixListener)
	listener.SetUnlinkOnClose(false) // By then the address may lead elsewhere.
	if modeErr != nil {
		if err := os.Chmod(address, 0o600); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	return listener, nil
}

// handOver gives the socket to dir's owner, where root runs an input on that user's directory.
func handOver(dir, path string) (socket os.FileInfo, err error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if owner := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 && owner.Uid != 0 {
		_ = os.Lchown(path, int(owner.Uid), int(owner.Gid)) // A container's root may lack the right. It can still ask.
	}
	return os.Lstat(path)
}

// withAddress calls use with a name for dir's socket that is short enough to be an address.
func withAddress(dir string, use func(address string) error) error {
	// An address that begins with @ would not be a file.
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if address := filepath.Join(dir, socketName); len(address) <= maxAddress {
		return use(address)
	}
	opened, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	alias := fmt.Sprintf("/proc/self/fd/%d", opened.Fd())
	if _, err := os.Stat(alias); err != nil { // macOS has no /proc.
		temp, err := os.MkdirTemp("", "filelog")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temp)
		alias = filepath.Join(temp, "dir")
		if err := os.Symlink(dir, alias); err != nil {
			return err
		}
	}
	return use(filepath.Join(alias, socketName))
}

// accept answers one client at a time, which bounds the descriptors and the memory that asking can take.
func (s *Server) accept(ctx context.Context, report func(context.Context) (Report, error)) {
	for ctx.Err() == nil {
		conn, err := s.listener.Accept()
		if err == nil {
			reply(ctx, conn, report)
			continue
		}
		select { // The process may be out of descriptors for a moment.
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func reply(ctx context.Context, conn net.Conn, report func(context.Context) (Report, error)) {
	ctx, hangUp := context.WithTimeout(ctx, patience/2)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var a answer
	var err error
	if a.Report, err = report(ctx); err != nil {
		a.Failure = err.Error()
	}
	_ = gob.NewEncoder(conn).Encode(a) // A client that has left needs no answer.
}

// Reachable reports whether the socket is still in its directory. It goes when that is deleted.
func (s *Server) Reachable() bool {
	now, err := os.Lstat(s.path)
	return err == nil && os.SameFile(now, s.socket)
}

// Close stops answering, and removes the socket.
func (s *Server) Close() {
	if s.Reachable() {
		_ = os.Remove(s.path) // One that stays refuses connections, which means the same.
	}
	s.stop()
	_ = s.listener.Close() // Nothing was written to it.
	s.serving.Wait()
}

// Ask returns the report of the input that runs on dir, or ErrStopped.
func Ask(ctx context.Context, dir string) (Report, error) {
	ctx, hangUp := context.WithTimeout(ctx, patience)
	defer hangUp()
	var conn net.Conn
	err := withAddress(dir, func(address string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	switch {
	case errors.Is(err, os.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOTDIR):
		return Report{}, ErrStopped
	case errors.Is(err, os.ErrPermission):
		return Report{}, fmt.Errorf("permission denied: only the owner of %q and root can ask; try sudo", dir)
	case err != nil:
		return Report{}, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var a answer
	err = gob.NewDecoder(bufio.NewReader(conn)).Decode(&a)
	switch {
	case err != nil && ctx.Err() != nil:
		return Report{}, fmt.Errorf("the input on %q does not answer; its process may be suspended", dir)
	case err != nil:
		return Report{}, fmt.Errorf("the input on %q broke off its answer, and may be stopping: %w", dir, err)
	case a.Failure != "":
		return Report{}, fmt.Errorf("the input on %q cannot answer: %q", dir, a.Failure)
	}
	a.Report.Running = true
	return a.Report, nil
}
