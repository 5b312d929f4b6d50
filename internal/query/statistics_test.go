package query

import (
	"fmt"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

func TestEstimatesAreNearTheTruth(t *testing.T) {
	const rows = 20_000
	changes := make([]change, rows)
	for id := range changes {
		kind := "paid"
		if id%10 == 0 {
			kind = "new"
		}
		changes[id] = change{"id": fmt.Sprint(id), "small": fmt.Sprint(id % 50), "wide": fmt.Sprint(id % 2000 * 1000), "kind": kind}
	}
	snapshot := load(t, changes, 3000)
	s := Measure(snapshot)
	near := func(got, want float64) bool { return got > want/2 && got < want*2 }
	for name, want := range map[string]float64{"id": rows, "small": 50, "wide": 2000, "kind": 2} {
		if got := s.Columns[name].Distinct; !near(got, want) {
			t.Errorf("%s has %v values, not %v", name, want, got)
		}
	}
	if id := s.Columns["id"]; s.Rows != rows || !id.Bounded || id.Min.Int != 0 || id.Max.Int != rows-1 {
		t.Errorf("%d rows, with ids from %s to %s", s.Rows, id.Min, id.Max)
	}
	c := clusterOf(snapshot)
	c.statistics = map[string]*Statistics{"t": s}
	for condition, want := range map[string]float64{
		"a.kind = 'new'": 2000, "upper(a.kind) LIKE 'P%'": 18_000, "a.id >= 19980": 20, "a.kind = 'new' AND b.small < 25": 1000, "a.price IS NULL": rows,
	} {
		p, err := NewEngine(1<<30, 10).Plan(t.Context(), parse(t, "SELECT 1 FROM t a JOIN t b ON a.small = b.id WHERE "+condition), c, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := joinEstimate(p); !near(got, want) {
			t.Errorf("%s: want about %v rows of\n%s", condition, want, p)
		}
	}
}

func joinEstimate(p *Plan) (rows float64) {
	plan.Walk(p.root, func(n plan.Node) {
		if join, ok := n.(*plan.Join); ok {
			rows = float64(join.Estimate)
		}
	})
	return rows
}
