package identity

import (
	"cmp"
	"slices"
)

// Name is one way to reach a file.
type Name struct {
	Path     string
	Target   string // where Path leads, if it is a symlink
	Selected bool
}

// Names is all the known names of one file. It is read under the first.
type Names []Name

func (n Name) rank() int {
	switch {
	case !n.Selected:
		return 2
	case n.Target != "":
		return 1
	}
	return 0
}

// With adds or updates a name. The first one stays first.
func (ns Names) With(name Name) Names {
	if i := slices.IndexFunc(ns, func(n Name) bool { return n.Path == name.Path }); i >= 0 {
		ns[i] = name
		return ns
	}
	return append(ns, name)
}

// Without removes a name, and puts the best one first if that place came free.
func (ns Names) Without(path string) Names {
	first := len(ns) > 0 && ns[0].Path == path
	ns = slices.DeleteFunc(ns, func(n Name) bool { return n.Path == path })
	if first {
		ns.Choose()
	}
	return ns
}

// Choose puts the best name first: a selected one, and a real one before a symlink.
func (ns Names) Choose() {
	slices.SortFunc(ns, func(a, b Name) int {
		return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Path, b.Path))
	})
}
