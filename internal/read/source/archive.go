package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// MagicLen bytes tell an archive from a plain file.
	MagicLen = 4
	// maxWindow is what the zstd command also accepts by default.
	maxWindow   = 128 << 20
	heavyWindow = 32 << 20
	// stepLen is the most that one call decompresses only to throw it away.
	stepLen = 1 << 20
)

// ErrPending means that the answer takes more decompressing. Ask again.
var ErrPending = errors.New("the archive is still being searched")

func isGzip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x1f\x8b"))
}

// IsArchive reports whether a file that begins with head is gzip or zstd.
func IsArchive(head []byte) bool {
	skippableFrame := len(head) >= MagicLen && head[0]&0xf0 == 0x50 && string(head[1:MagicLen]) == "\x2a\x4d\x18"
	return isGzip(head) || bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) || skippableFrame
}

// Footprint estimates the memory that reading an archive with this head takes.
func Footprint(head []byte) int {
	const buffers = 1 << 20
	var frame zstd.Header
	switch {
	case isGzip(head):
		return buffers
	case frame.Decode(head) != nil || frame.Skippable:
		return maxWindow
	case frame.SingleSegment:
		return buffers + int(min(frame.FrameContentSize, maxWindow))
	}
	return buffers + int(min(frame.WindowSize, maxWindow))
}

// stream is an archive's content, from its start.
type stream struct {
	file    io.ReaderAt
	decoder io.ReadCloser
	// heavy marks a large window. That is live heap, which would let as much
	// garbage again pile up, so collections are asked for as reading goes on.
	heavy       bool
	uncollected int
	// readErr tells a failing disk from a damaged archive.
	readErr error
}

// ReadAt reads the compressed bytes, for the decoder.
func (s *stream) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		s.readErr = err
	}
	return n, err
}

func (s *stream) open() (io.ReadCloser, error) {
	packed := bufio.NewReaderSize(io.NewSectionReader(s, 0, math.MaxInt64), 64<<10)
	head, _ := packed.Peek(zstd.HeaderMaxSize)
	if s.heavy = Footprint(head) > heavyWindow; isGzip(head) {
		return gzip.NewReader(packed)
	}
	decoder, err := zstd.NewReader(packed,
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// fill reads until p is full, or the content ends with io.EOF or an error.
func (s *stream) fill(p []byte) (n int, err error) {
	if s.decoder == nil {
		decoder, err := s.open()
		if err != nil {
			return 0, err
		}
		s.decoder = decoder
	}
	for n < len(p) && err == nil {
		var more int
		more, err = s.decoder.Read(p[n:])
		n += more
	}
	if s.uncollected += n; s.heavy && s.uncollected > heavyWindow/4 {
		s.uncollected = 0
		runtime.GC()
	}
	return n, err
}

func (s *stream) close() {
	if s.decoder != nil {
		_ = s.decoder.Close() // It only repeats a read's error.
	}
	heavy := s.heavy
	if *s = (stream{file: s.file}); heavy {
		runtime.GC()
	}
}

// Archive reads decompressed bytes at offsets that rarely go down: one below
// that of the last read starts the decoder again.
type Archive struct {
	stream stream
	buf    []byte
	at     int64 // the offset of buf
	ended  bool
}

// NewArchive reads the archive in file.
func NewArchive(file io.ReaderAt) *Archive {
	return &Archive{stream: stream{file: file}}
}

// ReadAt implements io.ReaderAt, except that it fails with ErrPending while
// the offset is far away. Damage ends the content; a Survey reports it.
func (a *Archive) ReadAt(p []byte, offset int64) (int, error) {
	if offset < a.at {
		a.Close()
	}
	passed := min(offset-a.at, int64(len(a.buf)))
	a.buf, a.at = a.buf[:copy(a.buf, a.buf[passed:])], a.at+passed
	gap := offset - a.at
	want := stepLen
	if gap <= stepLen {
		want = int(gap) + len(p)
	}
	if have := len(a.buf); have < want && !a.ended {
		a.buf = slices.Grow(a.buf, want-have)
		n, err := a.stream.fill(a.buf[have:want])
		a.buf, a.ended = a.buf[:have+n], err != nil
		if err := a.stream.readErr; err != nil {
			a.Close()
			return 0, err
		}
	}
	if gap > stepLen && !a.ended {
		return 0, ErrPending
	}
	return bytes.NewReader(a.buf).ReadAt(p, gap)
}

// Close frees the decoder until the next read.
func (a *Archive) Close() {
	a.stream.close()
	a.buf, a.at, a.ended = nil, 0, false
}
