package cli

import (
	"bufio"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/quote"
)

// longestHold is how long the first lines wait for a start that hangs.
const longestHold = 2 * time.Second

// logs stands between Benthos's logger and the process's streams. It hides
// passwords, and keeps the log out of the records of any stdout output.
// Benthos lets nobody set its logger's writer, but it takes whichever files
// os.Stdout and os.Stderr are when it starts.
type logs struct {
	// stdout and stderr are what Benthos holds: the real streams until divert, then pipes.
	stdout, stderr os.File

	toStderr atomic.Bool
	// released is closed once all outputs are made, so that it is known where the log belongs.
	released chan struct{}
	release  func()
	pipes    []*os.File
	relaying sync.WaitGroup
}

func newLogs() *logs {
	l := &logs{stdout: *os.Stdout, stderr: *os.Stderr, released: make(chan struct{})}
	l.release = sync.OnceFunc(func() { close(l.released) })
	return l
}

// lend puts the stand-ins in the place of the process's streams, until takeBack.
func (l *logs) lend() (takeBack func()) {
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = &l.stdout, &l.stderr
	return func() { os.Stdout, os.Stderr = stdout, stderr }
}

// divert must be called before Benthos makes its logger.
func (l *logs) divert() error {
	for standIn, stream := range map[*os.File]*os.File{&l.stdout: os.Stdout, &l.stderr: os.Stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		*standIn, l.pipes = *w, append(l.pipes, w)
		l.relaying.Go(func() {
			defer r.Close()
			l.relay(r, stream)
		})
	}
	time.AfterFunc(longestHold, l.giveUp)
	return nil
}

func (l *logs) relay(from io.Reader, to *os.File) {
	<-l.released
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if l.toStderr.Load() {
			to = os.Stderr
		}
		if line != "" {
			_, _ = to.WriteString(quote.WithoutPasswords(line)) // There is nowhere left to report it.
		}
		if err != nil {
			return
		}
	}
}

// giveUp releases the log of a start that failed or hangs. Its outputs are
// unknown, so standard error is the only safe place.
func (l *logs) giveUp() {
	select {
	case <-l.released:
	default:
		l.toStderr.Store(true)
		l.release()
	}
}

// close returns once every line is out.
func (l *logs) close() {
	l.giveUp()
	for _, pipe := range l.pipes {
		pipe.Close()
	}
	l.relaying.Wait()
}
