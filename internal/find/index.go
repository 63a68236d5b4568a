package find

import (
	"iter"
	"maps"
	"slices"
)

// set is empty as its zero value.
type set[T comparable] map[T]bool

func (s *set[T]) add(items ...T) {
	if *s == nil {
		*s = set[T]{}
	}
	for _, item := range items {
		(*s)[item] = true
	}
}

// take empties the set, and returns what it held.
func (s *set[T]) take() set[T] {
	taken := *s
	*s = nil
	return taken
}

// index files each item under some keys. The zero value is empty.
type index[T comparable] struct {
	items map[string]set[T]
	keys  map[T][]string
}

// put replaces an item's keys, or with none removes it.
func (x *index[T]) put(item T, keys ...string) {
	if slices.Equal(x.keys[item], keys) {
		return
	}
	if x.items == nil {
		x.items, x.keys = map[string]set[T]{}, map[T][]string{}
	}
	for _, key := range x.keys[item] {
		delete(x.items[key], item)
		if len(x.items[key]) == 0 {
			delete(x.items, key)
		}
	}
	delete(x.keys, item)
	for _, key := range keys {
		items := x.items[key]
		items.add(item)
		x.items[key], x.keys[item] = items, keys
	}
}

func (x *index[T]) under(key string) iter.Seq[T] { return maps.Keys(x.items[key]) }

func (x *index[T]) keysOf(item T) []string { return x.keys[item] }

func (x *index[T]) all() iter.Seq[T] { return maps.Keys(x.keys) }
