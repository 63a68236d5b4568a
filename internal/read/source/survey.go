package source

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// Survey goes through an archive in steps, to learn its size and whether it
// is whole. It keeps both ends of the content, and any range asked of it.
type Survey struct {
	// Size counts the bytes that can be decompressed, once Done.
	Size int64
	// Damage is what ended the content early, once Done.
	Damage error
	Done   bool

	stream stream
	edge   int
	tail   []byte
	ranges []keptRange
	// again is set when a range was asked for after its bytes went by.
	again bool
}

type keptRange struct {
	at   int64
	data []byte // its capacity is the length that was asked for
}

// NewSurvey surveys the archive in file, and keeps edge bytes of each end.
func NewSurvey(file io.ReaderAt, edge int) *Survey {
	return &Survey{stream: stream{file: file}, edge: edge, ranges: []keptRange{{data: make([]byte, 0, edge)}}}
}

// Incomplete reports whether the archive breaks off, as one being written does.
func (s *Survey) Incomplete() bool {
	return errors.Is(s.Damage, io.ErrUnexpectedEOF)
}

// Step decompresses into scratch once. It fails only if the file cannot be read.
func (s *Survey) Step(scratch []byte) error {
	n, err := s.stream.fill(scratch)
	if err := s.stream.readErr; err != nil {
		s.restart()
		return err
	}
	chunk := scratch[:n]
	for i, r := range s.ranges {
		if from := r.at + int64(len(r.data)) - s.Size; from >= 0 && from < int64(n) {
			s.ranges[i].data = append(s.ranges[i].data, chunk[from:min(n, int(from)+cap(r.data)-len(r.data))]...)
		}
	}
	s.tail = append(s.tail, chunk[max(0, n-s.edge):]...)
	s.tail = slices.Delete(s.tail, 0, max(0, len(s.tail)-s.edge))
	s.Size += int64(n)
	switch {
	case err == nil:
	case s.again:
		s.restart()
	default:
		s.stream.close()
		if s.Done = true; !errors.Is(err, io.EOF) {
			s.Damage = err
		}
	}
	return nil
}

func (s *Survey) restart() {
	s.stream.close()
	s.Size, s.Damage, s.Done, s.tail, s.again = 0, nil, false, nil, false
}

// ReadAt implements io.ReaderAt over what was kept. For any other range it
// fails with ErrPending, and the survey is not Done until it has that too.
func (s *Survey) ReadAt(p []byte, offset int64) (int, error) {
	if tailAt := s.Size - int64(len(s.tail)); s.Done && offset >= tailAt {
		return bytes.NewReader(s.tail).ReadAt(p, offset-tailAt)
	}
	for _, r := range s.ranges {
		if offset < r.at || offset+int64(len(p)) > r.at+int64(cap(r.data)) {
			continue
		}
		if !s.Done && len(r.data) < cap(r.data) {
			return 0, ErrPending
		}
		return bytes.NewReader(r.data).ReadAt(p, offset-r.at)
	}
	s.ranges = append(s.ranges, keptRange{offset, make([]byte, 0, len(p))})
	if s.Done {
		s.restart()
	}
	s.again = s.again || offset < s.Size
	return 0, ErrPending
}

// Close frees the decoder of an unfinished survey.
func (s *Survey) Close() {
	s.stream.close()
}
