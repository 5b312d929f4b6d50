package control

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func (l *layout) addView(tables ...string) {
	l.views = append(l.views, keptView{tables, map[string]condition{}})
}

func (l *layout) addOrDropView(r *rand.Rand) {
	if len(l.views) > 0 && r.IntN(5) == 0 {
		l.views = l.views[1:]
		return
	}
	var tables []string
	for range 1 + r.IntN(4) {
		if s := l.slots[r.IntN(len(l.slots))]; s.isAlone && !slices.Contains(tables, s.table) {
			tables = append(tables, s.table)
		}
	}
	if tables != nil {
		l.addView(tables...)
	}
}

func (l *layout) inputsOf(view keptView) []*slot {
	return slices.DeleteFunc(slices.Clone(l.slots), func(s *slot) bool { return !slices.Contains(view.tables, s.table) })
}

// holdsAll reports whether a server has every table of a view, in some condition or a better one.
func (l *layout) holdsAll(id string, view keptView, least condition) bool {
	return !slices.ContainsFunc(l.inputsOf(view), func(s *slot) bool { return !s.Has(id) || s.conditions[id] < least })
}

// buildViews lets some views come one condition nearer to settled, where their tables are ready.
func (l *layout) buildViews(advances func() bool) {
	for _, view := range l.views {
		for i := range len(l.servers) {
			if id := fmt.Sprint("s", i); !l.holdsAll(id, view, ready) {
				delete(view.conditions, id)
			} else if view.conditions[id] = max(view.conditions[id], filling); advances() {
				view.conditions[id] = min(view.conditions[id]+1, settled)
			}
		}
	}
}

// checkViewsAnswer follows an improvement, which must not take a view's last built copy.
func (l *layout) checkViewsAnswer(t *testing.T) {
	t.Helper()
	for _, view := range l.views {
		had, has := 0, 0
		for id, c := range view.conditions {
			if c >= ready {
				if had++; l.holdsAll(id, view, ready) {
					has++
				}
			}
		}
		if had > 0 && has == 0 {
			t.Fatalf("the view of %v was built on %v, and is left nowhere by %v", view.tables, view.conditions, l.placements())
		}
	}
}

func (l *layout) checkViewsAreWhole(t *testing.T) {
	for _, view := range l.views {
		want, copies := len(l.targets), 0
		for _, s := range l.inputsOf(view) {
			want = min(want, s.want)
		}
		for _, id := range l.targets {
			if view.conditions[id] == settled {
				copies++
			}
		}
		if copies != want {
			t.Fatalf("the view of %v has %d copies, want %d: %v", view.tables, copies, want, l.placements())
		}
	}
}

func TestTheSmallerTableGoesToTheLarger(t *testing.T) {
	l := layoutOf(2)
	l.addTable(1, 1, 1)
	l.addTable(1, 1, 9)
	l.settle(t)
	l.addView("g0", "g1")
	if added := l.settle(t); added != 1 || fmt.Sprint(l.slots[0].Members, l.slots[1].Members) != "[s1] [s1]" {
		t.Errorf("%d moves led to %v", added, l.placements())
	}
}

func TestANewServerTakesAWholeBundle(t *testing.T) {
	l := layoutOf(1)
	for range 12 {
		l.addTable(1, 1, 1)
	}
	l.addView("g0", "g2", "g4", "g6", "g8", "g10")
	l.addView("g1", "g3", "g5")
	l.addView("g5", "g7", "g9", "g11")
	l.settle(t)
	l.addServer()
	if added := l.settle(t); added != 6 || l.load["s1"] != 6 {
		t.Errorf("%d moves led to %v", added, l.placements())
	}
	l.checkViewsAreWhole(t)
}
