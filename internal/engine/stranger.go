package engine

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// stranger is what is known of a file that holds no generation.
type stranger struct {
	// origin is the selected name that gives it a right to be read, whatever
	// becomes of its names.
	origin      string
	renamed     bool // events showed that it had that name, so it is no copy
	atStart     bool // this run's first scan found it
	atVeryFirst bool
	skip        bool // it begins at its end, unless it changes first

	examined bool
	packed   identity.Window // the head of an archive; empty for a plain file
	survey   *source.Survey
	surveyed int64       // the size that the last survey reached
	copyOf   *generation // it is the start of this one, byte for byte
}

func (n *node) forgetContent() {
	if n.survey != nil {
		n.surveyed = n.survey.Size
		n.survey.Close()
	}
	n.examined, n.survey, n.copyOf = false, nil, nil
}

func (n *node) isArchive() bool {
	return n.packed.Len > 0
}

// contentSize is valid for an archive once it is complete.
func (n *node) contentSize() int64 {
	if n.isArchive() {
		return n.survey.Size
	}
	return n.info.Size
}

// examine opens a stranger and sees whether it is an archive.
func (e *Engine) examine(n *node) bool {
	if n.examined {
		return true
	}
	head, err := source.Read(n.file, 0, int(min(n.info.Size, identity.WindowLen)))
	if err != nil {
		e.fail(n, err)
		return false
	}
	if n.examined, n.packed = true, (identity.Window{}); source.IsArchive(head) {
		n.packed = identity.Head(0, head)
	}
	return true
}

// mayBecomeArchive reports whether n is named like an archive, and is still
// too short to be told for one.
func (n *node) mayBecomeArchive() bool {
	_, named := identity.TrimArchive(n.name.Path)
	return named && n.info.Size < source.MagicLen
}

// quiet reports whether n has been unchanged for this long. If not, resolve
// runs again when it may be; with stop_at_eof only if it never changed.
func (e *Engine) quiet(n *node, span time.Duration) bool {
	if e.cfg.StopAtEOF {
		span = min(span, settleTime)
	}
	if e.now.Sub(n.changedAt) >= span {
		e.check(n)
	}
	if e.now.Sub(n.changedAt) >= span {
		return e.strangers[n]
	}
	if !e.cfg.StopAtEOF || !n.touched {
		e.resolveAt = earlier(e.resolveAt, n.changedAt.Add(span))
	}
	return false
}

// errGrowing means that a file is still being written.
var errGrowing = errors.New("the file is still being written")

// content returns a stranger's bytes. An archive's answer with
// source.ErrPending until the survey that this starts has them.
func (e *Engine) content(n *node) (io.ReaderAt, error) {
	if !n.isArchive() {
		return n.file, nil
	}
	if n.survey == nil {
		// The pause keeps the surveys of a growing archive to a fraction of a core.
		const pause, perByte = 100 * time.Millisecond, 50 * time.Nanosecond
		if !e.quiet(n, pause+time.Duration(n.surveyed)*perByte) {
			if n.touched {
				return nil, errGrowing
			}
			return nil, source.ErrPending
		}
		n.survey = source.NewSurvey(n.file, identity.WindowLen)
	}
	return n.survey, nil
}

// complete fails with source.ErrPending or errGrowing until all of n's content is known.
func (e *Engine) complete(n *node) error {
	if _, err := e.content(n); err != nil {
		return err
	}
	switch {
	case n.isArchive() && !n.survey.Done:
		return source.ErrPending
	case (n.isArchive() && n.survey.Incomplete() || n.mayBecomeArchive()) && !e.quiet(n, archiveTime):
		return errGrowing
	}
	return nil
}

// queueSurveys lines up the surveys that resolve has asked something of.
func (e *Engine) queueSurveys(strangers []*node) {
	// One that is under way stays first: only it holds a decoder.
	e.surveys = e.surveys[:min(1, len(e.surveys))]
	for _, n := range strangers {
		if n.survey != nil && !n.survey.Done && !slices.Contains(e.surveys[:min(1, len(e.surveys))], n) {
			e.surveys = append(e.surveys, n)
		}
	}
	e.surveyed = 0
}

// stepSurvey decompresses a little, between turns, so that no archive holds up the loop.
func (e *Engine) stepSurvey() {
	if len(e.surveys) == 0 {
		return
	}
	n := e.surveys[0]
	if n.survey != nil && !n.survey.Done {
		if e.scratch == nil {
			e.scratch = make([]byte, chunkLen)
		}
		first := n.survey.Size == 0
		if err := n.survey.Step(e.scratch); err != nil {
			n.forgetContent()
			e.fail(n, err)
		} else if first { // The head may show that nobody needs the rest.
			e.surveyed++
		}
	}
	if n.survey == nil || n.survey.Done {
		e.surveys = e.surveys[1:]
		e.surveyed++
	}
	// With thousands of archives, resolving after each would take quadratic time.
	if len(e.surveys) == 0 || e.surveyed > max(0, len(e.strangers)-64)/4 {
		e.unresolved = true
	}
}
