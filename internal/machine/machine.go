// Package machine describes a set of named states and the moves between them.
// The diagrams in docs/design.md are checked against these descriptions.
package machine

import (
	"fmt"
	"slices"
	"strings"
)

// Strict makes a move from a state that it does not list panic. Tests set it.
// A host's process is not ended for such a bug, and the move is made.
var Strict bool

// State is one of a set of states.
type State interface {
	comparable
	fmt.Stringer
}

// Move is something that happens, and the state that it leads to.
type Move[S State] struct {
	Name string
	From []S
	To   S
}

// After returns the state that the move leads to from current.
func (m *Move[S]) After(current S) S {
	if Strict && current != m.To && !slices.Contains(m.From, current) {
		panic(fmt.Sprintf("%q cannot happen in state %v", m.Name, current))
	}
	return m.To
}

// Diagram draws moves in Mermaid's notation.
func Diagram[S State](moves ...*Move[S]) string {
	var out strings.Builder
	out.WriteString("stateDiagram-v2\n")
	for _, m := range moves {
		for _, from := range m.From {
			fmt.Fprintf(&out, "    %v --> %v: %s\n", from, m.To, m.Name)
		}
	}
	return out.String()
}
