package frame

import (
	"bytes"
	"fmt"

	"github.com/connectfilelog/connect-filelog/internal/quote"
	"github.com/connectfilelog/connect-filelog/internal/read/jsonscan"
)

// Container is a set of the forms in which container runtimes wrap lines.
type Container uint8

// The forms.
const (
	NoContainer  Container = 0
	CRI          Container = 1
	Docker       Container = 2
	AnyContainer           = CRI | Docker
)

// wrapperAllowance covers a runtime's 16 KiB fragment with every byte escaped.
const wrapperAllowance = 128 << 10

var containerForms = [...]string{
	CRI:          "a CRI line (TIME STREAM P|F TEXT)",
	Docker:       `a Docker json-file line ({"log":...,"stream":...,"time":...})`,
	AnyContainer: "a CRI or Docker json-file line",
}

type fragment struct {
	text, time []byte
	stream     uint8
	last       bool
}

// unwrap takes a line of a container log.
func (f *Framer) unwrap(line piece) {
	var frag fragment
	switch kinds := f.config.Container; {
	case len(line.data) == 0:
		return
	case line.data[0] == '{' && kinds&Docker != 0:
		frag = parseDocker(line.data)
	case kinds&CRI != 0:
		frag = parseCRI(line.data)
	}
	if line.at < f.done[frag.stream] { // It went out before a restart.
		return
	}
	if frag.stream == noStream {
		line.err = fmt.Errorf("%s is not %s", quote.Text(line.data), containerForms[f.config.Container])
		f.emit(line)
		return
	}
	line.data, line.time, line.stream, line.owned = frag.text, frag.time, frag.stream, false
	s := &f.streams[frag.stream]
	s.seen = f.now
	s.fragments.extend("", line, f.config.MaxSize)
	if frag.last || line.repeat {
		f.text(s.fragments.release())
	}
}

func streamOf(name []byte) uint8 {
	for _, stream := range [...]uint8{stdout, stderr} {
		if string(name) == streamNames[stream] {
			return stream
		}
	}
	return noStream
}

func isTimestamp(text []byte) bool {
	const shape = "0000-00-00T00:00:00"
	if len(text) <= len(shape) || len(text) > len(shape+".000000000+00:00") {
		return false
	}
	for i, want := range []byte(shape) {
		if text[i] != want && (want != '0' || text[i]-'0' > 9) {
			return false
		}
	}
	return true
}

func parseCRI(line []byte) fragment {
	space := []byte(" ")
	stamp, rest, _ := bytes.Cut(line, space)
	stream, rest, _ := bytes.Cut(rest, space)
	tags, text, _ := bytes.Cut(rest, space)
	tag, _, _ := bytes.Cut(tags, []byte(":"))
	if !isTimestamp(stamp) || string(tag) != "F" && string(tag) != "P" {
		return fragment{}
	}
	return fragment{text: text, time: stamp, stream: streamOf(stream), last: tag[0] == 'F'}
}

func parseDocker(line []byte) (frag fragment) {
	s, hasText := jsonscan.Scanner{Data: line}, false
	for more := s.Enter('{'); more; more = s.Next('{') {
		key, value := s.Key(), s.Value()
		if value.Kind != jsonscan.ASCII && value.Kind != jsonscan.String {
			continue
		}
		switch string(key.Text) {
		case "log":
			frag.text, hasText = jsonscan.Unescape(make([]byte, 0, len(value.Text)), value.Text)
		case "stream":
			frag.stream = streamOf(value.Text)
		case "time":
			frag.time = value.Text
		}
	}
	if s.End() != nil || !hasText || frag.time == nil {
		return fragment{}
	}
	if frag.text, frag.last = bytes.CutSuffix(frag.text, []byte("\n")); frag.last {
		frag.text = bytes.TrimSuffix(frag.text, []byte("\r"))
	}
	return frag
}
