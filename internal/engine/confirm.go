package engine

import (
	"bytes"
	"log/slog"
	"slices"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// confirm checks by content that n still holds its generation, and brings the
// entry up to date. It runs on every change, also while the output is stalled,
// so that no generation passes unrecorded.
func (e *Engine) confirm(n *node) {
	g := n.gen
	before := g.Entry
	same, err := e.holdsStill(n)
	switch {
	case err != nil:
		e.fail(n, err)
		return
	case !same:
		e.evict(n)
		return
	}
	if e.cfg.StopAtEOF && !g.seen && !g.Sealed {
		g.limit = min(g.limit, n.info.Size)
	}
	n.confirmed, n.stranger, g.seen = true, stranger{}, true
	if g.Path, g.Target = state.Path(n.name.Path), state.Path(n.name.Target); !g.Sealed { // A copy's time says nothing of the next copy's.
		g.ModTime = n.info.ModTime
	}
	g.noteAlias(n)
	g.Aside = g.Sealed && !n.name.Selected
	if g.vetted && e.live(g) && g.Head.Len > 0 {
		g.Since = max(g.Since, g.ModTime)
	}
	if g.Entry != before {
		e.changed(g)
	}
	e.offer(g)
}

// noteAlias remembers another real name of g's file, which a rotation may go by.
func (g *generation) noteAlias(n *node) {
	for _, name := range n.names {
		if stem := unnumbered(name.Path); name.Target == "" && name.Path != string(g.Path) && stem != string(g.Origin) {
			g.Alias = state.Path(stem)
		}
	}
}

// offer gives g a turn if it has anything to send or to account for.
func (e *Engine) offer(g *generation) {
	g.unread = g.unread || g.pos < g.extent()
	if g.unread || g.Sealed && g.pos < g.Size || g.pending() {
		e.wake(g)
	}
	g.home.rest()
}

// rest says how much n needs its descriptor.
func (n *node) rest() {
	switch {
	case len(n.names) == 0:
		n.file.SetNeed(source.Unnamed)
	case n.gen.unread:
		n.file.SetNeed(source.Unread)
	case n.gen.Sealed:
		n.file.Close()
	default:
		n.file.SetNeed(source.Idle)
	}
}

// holdsStill also lets the generation's head and size grow with the file.
func (e *Engine) holdsStill(n *node) (bool, error) {
	g := n.gen
	if g.IsArchive() {
		if n.info.Size != g.Archive.Size {
			return false, nil
		}
		return identity.Holds(n.file, g.Archive.Head)
	}
	if e.mayBeReused(n) {
		return false, nil
	}
	size, err := knownSize(n)
	if err != nil || size < g.Size {
		return false, err
	}
	head, err := source.Read(n.file, g.Head.At, identity.WindowLen)
	if err != nil || !g.Head.InChunk(g.Head.At, head) || g.Head.At == 0 && source.IsArchive(head) {
		return false, err
	}
	if same, err := identity.Holds(n.file, g.tail); !same {
		return false, err
	}
	at := g.Head.At
	if g.Head.Len == 0 && len(head) == identity.WindowLen && isZero(head) { // The head lies behind a hole.
		if next, found, _ := n.file.FindData(at, 64<<10); found {
			at = next
			head, _ = source.Read(n.file, at, identity.WindowLen)
		}
	}
	e.growHead(g, at, head)
	g.Size = size
	return true, nil
}

// mayBeReused reports whether the inode of an empty generation may hold another
// by now. No content can tell, but nothing has gone out under its id either.
func (e *Engine) mayBeReused(n *node) bool {
	g := n.gen
	if g.Head.Len > 0 || g.fresh && !g.seen {
		return false
	}
	if n.file.IsOpen() { // If it was found under a rotated name, a copy may have been written into it.
		return n.info.Size > 0 && len(e.lineages[e.rotatedFrom(string(g.Origin))]) > 0
	}
	lineage := e.lineages[string(g.Origin)]
	mayBeCopy := n.info.Size > 0 && len(identity.Stems(n.name.Path)) > 0
	return mayBeCopy || n.name.Path != string(g.Path) || slices.Index(lineage, g) < len(lineage)-1
}

// knownSize returns how many bytes the generation is now known to have had,
// or less than before if some are gone. A read decides, since NFS caches sizes.
func knownSize(n *node) (int64, error) {
	known, size := n.gen.Size, n.info.Size
	if size == known || size < known && n.gen.Sealed {
		return known, nil
	}
	end := max(size, known)
	last, err := source.Read(n.file, max(0, end-2), int(min(end, 2)))
	switch {
	case int64(len(last)) < min(end, 2) && size < known:
		return size, err
	case isZero(last): // Space that is only reserved may be given back.
		return known, err
	}
	return end, err
}

func isZero(data []byte) bool {
	return len(bytes.TrimLeft(data, "\x00")) == 0
}

// growHead takes data, which is the generation's own from offset at.
func (e *Engine) growHead(g *generation, at int64, data []byte) {
	head := identity.Head(at, data)
	if head.Len <= g.Head.Len {
		return
	}
	if g.Head.Len == 0 {
		// While it was empty, whole generations could pass through the file unnoticed.
		g.vetted = false
		e.saveFirst(g)
	}
	if g.Head = head; at > 0 {
		data = nil
	}
	encoding, _ := e.cfg.Frame.Encoding.Detect(data)
	g.Encoding = encoding.Name
}

// evict parts a file from the generation that it no longer holds.
func (e *Engine) evict(n *node) {
	g := n.gen
	inPlace := !g.Sealed && (n.name.Path == string(g.Path) || len(n.names) == 0)
	g.noteAlias(n)
	e.orphan(g)
	if (inPlace || g.Head.Len == 0 && !n.name.Selected) && !n.renamed {
		n.origin = string(g.Origin)
	}
	n.confirmed, e.strangers[n] = true, true
	n.atStart = e.starting
	if head, _ := source.Read(n.file, 0, source.MagicLen); g.Head.Len == 0 || source.IsArchive(head) && g.Head.InChunk(0, head) {
		g.Size, g.reader, g.seen = 0, reader{}, true // It was an archive's first bytes, or nothing.
		g.Head = identity.Window{}
	} else if inPlace {
		e.events.Count(Truncations, 1)
		e.logf(slog.LevelInfo, "%q was truncated or replaced, and is read from its start.", n.name.Path)
	}
}
