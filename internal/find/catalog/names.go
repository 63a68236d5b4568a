package catalog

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

// names is all the known names of one file. It is read under the first.
type names []Name

func (n Name) rank() int {
	switch {
	case !n.Selected:
		return 2
	case n.Target != "":
		return 1
	}
	return 0
}

// with adds or updates a name. The first one stays first.
func (ns names) with(name Name) names {
	if i := slices.IndexFunc(ns, func(n Name) bool { return n.Path == name.Path }); i >= 0 {
		ns[i] = name
		return ns
	}
	return append(ns, name)
}

// without removes a name, and puts the best one first if that place came free.
func (ns names) without(path string) names {
	first := len(ns) > 0 && ns[0].Path == path
	ns = slices.DeleteFunc(ns, func(n Name) bool { return n.Path == path })
	if first {
		ns.choose()
	}
	return ns
}

// choose puts the best name first: a selected one, and a real one before a symlink.
func (ns names) choose() {
	slices.SortFunc(ns, func(a, b Name) int {
		return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Path, b.Path))
	})
}

func (ns names) selects(path string) bool {
	return slices.ContainsFunc(ns, func(n Name) bool { return n.Path == path && n.Selected })
}

// links maps each selected symlink to its target, and back.
type links struct {
	targets map[string]string
	to      map[string][]string
}

// set records where a link leads, or with "" that it is none. It reports whether that is news.
func (l links) set(path, target string) (news bool) {
	old := l.targets[path]
	if old == target {
		return false
	}
	delete(l.targets, path)
	l.to[old] = slices.DeleteFunc(l.to[old], func(link string) bool { return link == path })
	if len(l.to[old]) == 0 {
		delete(l.to, old)
	}
	if target != "" {
		l.targets[path], l.to[target] = target, append(l.to[target], path)
	}
	return true
}
