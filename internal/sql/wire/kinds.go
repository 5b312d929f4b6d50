package wire

// Identities codes things to which several pointers lead: each once, and afterwards by its number. A thing has its
// number only when it is complete, so no message can make one contain itself.
type Identities[T any] struct {
	known   []*T
	numbers map[*T]int
}

// Code is Pointer for such a thing.
func (ids *Identities[T]) Code(c *Coder, x **T, describe func(*T)) {
	number, seen := ids.numbers[*x]
	if c.Is(seen) {
		if c.Place(&number, len(ids.known)); c.Reading() && !c.Failed() {
			*x = ids.known[number]
		}
		return
	}
	Pointer(c, x, describe)
	if ids.numbers == nil {
		ids.numbers = map[*T]int{}
	}
	ids.numbers[*x], ids.known = len(ids.known), append(ids.known, *x)
}

// A Kind is one of the types that an interface can hold.
type Kind[I any] struct {
	holds func(I) bool
	make  func() I
}

// KindOf returns the kind for *T, which must implement I.
func KindOf[I, T any]() Kind[I] {
	return Kind[I]{
		holds: func(x I) bool { _, ok := any(x).(*T); return ok },
		make:  func() I { return any(new(T)).(I) },
	}
}

// OneOf codes which of some kinds an interface holds, by its place among them. Reading, it makes an empty one.
// It reports whether the caller can go on to the fields.
func OneOf[I any](c *Coder, x *I, kinds []Kind[I]) bool {
	place := 0
	for !c.Reading() && !kinds[place].holds(*x) {
		if place++; place == len(kinds) {
			c.Fail("the format has no place for a %T", *x)
			return false
		}
	}
	if c.Place(&place, len(kinds)); c.Reading() && !c.Failed() {
		*x = kinds[place].make()
	}
	return !c.Failed()
}
