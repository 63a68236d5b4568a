package ledger

// Doom records that g's file is about to be deleted. After a crash, that tells
// the next run not to look for it, nor to take a new file of its name for it.
func (l *Ledger) Doom(g *Generation) {
	g.entry.Doomed = true
	l.changed(g)
	g.doomedBy = l.commits.Hurry(soon)
}

// Spare undoes Doom.
func (l *Ledger) Spare(g *Generation) {
	if g.entry.Doomed {
		g.entry.Doomed = false
		l.changed(g)
		l.commits.Hurry(soon)
	}
}

// IsDoomed reports whether g's doom is durable, and with it the offset that g then had.
func (l *Ledger) IsDoomed(g *Generation) bool {
	return g.entry.Doomed && l.commits.Durable(g.doomedBy)
}

// CommitsFail reports whether the latest commit failed.
func (l *Ledger) CommitsFail() bool {
	return l.commits.Failing()
}
