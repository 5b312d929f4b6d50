package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
)

// inBothOrders runs a test on a fake clock, with sides that order keys alike and with sides that do not.
func inBothOrders(t *testing.T, name string, test func(t *testing.T, sameOrder bool)) {
	for _, sameOrder := range []bool{true, false} {
		t.Run(fmt.Sprint(name, " same order ", sameOrder), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, sameOrder) })
		})
	}
}

func expect(t *testing.T, c *Comparison, want map[Key]Kind) Result {
	t.Helper()
	result, err := c.Run(t.Context())
	got := map[Key]Kind{}
	for _, f := range result.Findings {
		got[f.Key] = f.Kind
	}
	if err != nil || result.GaveUp || !maps.Equal(got, want) {
		t.Fatalf("found %v (gave up: %t, error: %v); want %v", got, result.GaveUp, err, want)
	}
	return result
}

// damage spoils keys of the copy that are no multiples of 3, and may add some beyond the source's last.
func damage(w *world, r *rand.Rand, keys, count int) map[Key]Kind {
	want := map[Key]Kind{}
	for range count {
		n := r.IntN(keys + 40)
		_, inSource := w.source.rows[keyOf(n)]
		switch key := keyOf(n); {
		case n%3 == 0:
		case !inSource:
			w.put(key, "stray")
			want[key] = Extra
		case r.IntN(2) == 0:
			w.put(key, "")
			want[key] = Missing
		default:
			w.put(key, "wrong")
			want[key] = Changed
		}
	}
	return want
}

func TestExactlyTheDamagedKeysAreFoundWhileOthersAreWritten(t *testing.T) {
	for seed := range uint64(12) {
		inBothOrders(t, fmt.Sprint("seed ", seed), func(t *testing.T, sameOrder bool) {
			r := rand.New(rand.NewPCG(seed, 1))
			rows := []int{0, 1, 100, 101, 700, 1000}[seed%6]
			w, c := newWorld(rows, sameOrder)
			want := damage(w, r, 2*rows, []int{0, 3, 30, 2000}[r.IntN(4)])
			written := 0
			w.delay, w.writes = time.Duration(r.IntN(900))*time.Millisecond, func() (Key, string) {
				if written++; r.IntN(4) == 0 {
					return keyOf(3 * r.IntN(rows+5)), ""
				}
				return keyOf(3 * r.IntN(rows+5)), fmt.Sprint(written)
			}
			time.Sleep(time.Second)
			if result := expect(t, c, want); rows >= 700 && result.Cleared == 0 {
				t.Error("no change was caught on its way")
			}
		})
	}
}

func TestLittleTravelsAndNoStatementIsLong(t *testing.T) {
	inBothOrders(t, "", func(t *testing.T, sameOrder bool) {
		w, c := newWorld(5000, sameOrder)
		if result := expect(t, c, nil); w.sent+w.source.sent > 0 || result.SourceRows != 5000 || result.CopyRows != 5000 {
			t.Errorf("equal tables sent %d rows, and gave %+v", w.sent+w.source.sent, result)
		}
		w.put("4242", "wrong")
		if cells := expect(t, c, map[Key]Kind{"4242": Changed}).Findings[0].Cells; cells[0] != (Cell{"value", "first", "wrong"}) {
			t.Errorf("the cells are %v", cells)
		}
		if w.source.sent > 60 || w.source.longest > c.RangeRows {
			t.Errorf("the source sent %d rows, and read %d in one statement", w.source.sent, w.source.longest)
		}
	})
}

func TestAKeyThatIsRewrittenAllTheTime(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*world)
		want    map[Key]Kind
	}{
		"is cleared by the copy's past":        {func(*world) {}, nil},
		"is unsettled without one":             {func(w *world) { w.forgets = true }, map[Key]Kind{"8": Unsettled}},
		"is unsettled if its changes get lost": {func(w *world) { w.loses = "8" }, map[Key]Kind{"8": Unsettled}},
	} {
		inBothOrders(t, name, func(t *testing.T, sameOrder bool) {
			w, comparison := newWorld(300, sameOrder)
			written := 0
			w.delay, w.writes = 11*time.Millisecond, func() (Key, string) { written++; return "8", fmt.Sprint(written) }
			c.prepare(w)
			time.Sleep(time.Second)
			expect(t, comparison, c.want)
		})
	}
}

func TestNothingIsConvictedWhileTheCopyIsKnownToBeBehind(t *testing.T) {
	inBothOrders(t, "", func(t *testing.T, sameOrder bool) {
		w, c := newWorld(300, sameOrder)
		w.stalled = true
		w.source.put("8", "second")
		expect(t, c, map[Key]Kind{"8": Unsettled})
	})
}

func TestValuesHaveTheLastWord(t *testing.T) {
	inBothOrders(t, "", func(t *testing.T, sameOrder bool) {
		w, c := newWorld(300, sameOrder)
		w.put("8", "FIRST")
		if result := expect(t, c, nil); result.Respelled != 1 {
			t.Errorf("%d rows were spelled otherwise", result.Respelled)
		}
	})
}

func TestRowsThatOneSideIsMeantToLackAreCounted(t *testing.T) {
	inBothOrders(t, "", func(t *testing.T, sameOrder bool) {
		w, c := newWorld(300, sameOrder)
		w.put("2", "")
		w.put("3", "stray")
		w.put("4", "wrong")
		c.MayLack = true
		lacking := expect(t, c, map[Key]Kind{"3": Extra, "4": Changed})
		c.MayLack, c.MayKeep = false, true
		if keeping := expect(t, c, map[Key]Kind{"2": Missing, "4": Changed}); lacking.Lacked != 1 || keeping.Kept != 1 {
			t.Errorf("%d were lacked and %d kept", lacking.Lacked, keeping.Kept)
		}
	})
}

func TestAMissedTruncateEndsTheRunEarly(t *testing.T) {
	inBothOrders(t, "", func(t *testing.T, sameOrder bool) {
		w, c := newWorld(5000, sameOrder)
		clear(w.source.rows)
		c.Most = 250
		if result, err := c.Run(t.Context()); err != nil || !result.GaveUp || len(result.Findings) < 250 || len(result.Findings) > 1500 {
			t.Errorf("gave up: %t, with %d findings and the error %v", result.GaveUp, len(result.Findings), err)
		}
	})
}

type failing struct {
	Side
	after Key
}

var errGone = errors.New("gone")

func (f failing) Sums(ctx context.Context, r Range, buckets int) ([]Sum, error) {
	if r.After > f.after {
		return nil, errGone
	}
	return f.Side.Sums(ctx, r, buckets)
}

func TestAFailedRangeFailsTheRun(t *testing.T) {
	inBothOrders(t, "", func(t *testing.T, sameOrder bool) {
		w, c := newWorld(1000, sameOrder)
		c.Source = failing{w.source, "1"}
		if _, err := c.Run(t.Context()); !errors.Is(err, errGone) {
			t.Errorf("the error is %v", err)
		}
	})
}

// A faultySide panics in one of its calls.
type faultySide struct {
	Side
	call string
}

func (s faultySide) Cut(ctx context.Context, r Range, n int) (Key, error) {
	if s.call == "Cut" {
		panic("a fault")
	}
	return s.Side.Cut(ctx, r, n)
}

func (s faultySide) Sums(context.Context, Range, int) ([]Sum, error) { panic("a fault") }

// A server verifies its mirrors itself, so a panic on any of a comparison's goroutines would end all of its tables.
func TestAPanicFailsOnlyTheComparison(t *testing.T) {
	for _, call := range []string{"Cut", "Sums"} {
		inBothOrders(t, call, func(t *testing.T, sameOrder bool) {
			_, c := newWorld(300, sameOrder)
			c.Source = faultySide{c.Source, call}
			if _, err := c.Run(t.Context()); !errors.As(err, new(*bug.Error)) {
				t.Errorf("the error is %v", err)
			}
		})
	}
}
