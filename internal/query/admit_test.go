package query

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/table"
)

func TestQueriesThatCrowdEachOtherOutAllSucceed(t *testing.T) {
	const text = "SELECT a.note, count(*) FROM t a JOIN t b ON a.note = b.note GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"
	snapshot := manyRows(t)
	// The least power of two in which the query fits leaves no room for two of them.
	var want []string
	engine := NewEngine(64<<10, 10)
	for err := errors.ErrUnsupported; err != nil; {
		engine = NewEngine(2*engine.pool.Limit(), 10)
		want, err = answer(t.Context(), engine, parse(t, text), snapshot)
	}
	engine = NewEngine(2*engine.pool.Limit(), 10)
	s := newServers(t, map[string][]*table.Snapshot{"t": {snapshot}})
	// A member that is a broker and a server, for itself and for others.
	both := func(ctx context.Context, f *Fragment) ([]*Part, error) {
		part, err := f.Run(ctx, map[string]*table.Snapshot{"t": snapshot})
		if err != nil {
			return nil, err
		}
		return []*Part{part}, nil
	}
	var asking sync.WaitGroup
	for i := range 10 {
		q := parse(t, text)
		asking.Go(func() {
			got, err := answer(t.Context(), engine, q, snapshot)
			if err == nil && i%2 == 0 {
				got, err = rowsFrom(engine.Answer(t.Context(), q, s, Options{Layout: s}, both))
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
	if asking.Wait(); engine.pool.Used() != 0 || engine.pool.Sending() != 0 {
		t.Errorf("%d bytes are still charged", engine.pool.Used())
	}
}

func TestLargeValuesAreCountedBeforeTheyAreMade(t *testing.T) {
	snapshot, engine := manyRows(t), NewEngine(4<<20, 10)
	for _, text := range []string{
		"SELECT length(repeat('x', 60000000))",
		"SELECT max(length(repeat(note, 5000))) FROM t",
		"SELECT count(*) FROM t WHERE length(lpad(note, 200000, 'x')) = id",
		"SELECT count(*) FROM t WHERE strpos(repeat('x', 200000) || CAST(id % 2 AS STRING), note) = id",
		"SELECT count(*) FROM t a JOIN t b ON length(rpad(a.note, 200000)) = b.id",
		"SELECT count(*) FROM t a JOIN t b ON a.id = b.id AND length(rpad(a.note, 200000 + b.id)) > 0",
		"SELECT count(*) FROM (SELECT note FROM t LIMIT 4000) WHERE length(rpad(note, 200000)) > 0",
		"SELECT max(arrayLength(generateLongArray(0, 20000 + id, 1))) FROM t",
		"SELECT max(length(CASE WHEN id > 0 THEN repeat('x', 200000) ELSE note END)) FROM t",
		"SELECT max(length(repeat(c, 60000000)) + id) FROM (SELECT id, 'x' AS c FROM t)",
		"SELECT max(greatest(id" + strings.Repeat(", id + 1", 5000) + ")) FROM t",
	} {
		var err error
		bytes := allocatedBy(func() { _, err = answer(t.Context(), engine, parse(t, text), snapshot) })
		if !isOverLimit(err) || !strings.Contains(err.Error(), "--query-memory") || bytes > 48<<20 || engine.pool.Used() != 0 {
			t.Errorf("%.100s: got %v after taking %d MiB", text, err, bytes>>20)
		}
	}
}

// A value that is too large to fold while planning is computed for each row, and so must come out the same.
func TestAConstantThatIsNotFoldedIsStillRight(t *testing.T) {
	rows, err := answer(t.Context(), NewEngine(1<<30, 10), parse(t,
		"SELECT min(length(repeat(c, 200000))), count(*) FROM (SELECT id, 'xy' AS c FROM t WHERE id < 5) WHERE length(upper(repeat(c, 200000))) > id"), manyRows(t))
	if err != nil || !slices.Equal(rows, []string{"400000 5 "}) {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestAPanicInAQueryCostsNoPlace(t *testing.T) {
	c, engine := clusterOf(manyRows(t)), NewEngine(1<<30, 10)
	engine.Admit(1, 1)
	for range 3 {
		_, err := engine.Answer(t.Context(), parse(t, "SELECT count(*) FROM t"), c, Options{}, func(context.Context, *Fragment) ([]*Part, error) { panic("a bug") })
		if !errors.As(err, new(*bug.Error)) {
			t.Fatalf("got %v", err)
		}
	}
	if _, err := c.answer(t.Context(), engine, parse(t, "SELECT count(*) FROM t")); err != nil {
		t.Error(err)
	}
}
