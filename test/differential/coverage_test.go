package differential

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// features must each be in some query that had rows, and so must every form.
var features = strings.Split("JOIN;LEFT JOIN;RIGHT JOIN;FULL JOIN;SEMI JOIN;ANTI JOIN;ASOF JOIN;LEFT ASOF JOIN;USING;NATURAL;"+
	"comma join;non-equi join;join on a key;three-way join;parenthesised join;LATERAL;UNNEST;WITH ORDINALITY;"+
	"large table;derived table;VALUES;view;WITH;WITH, read twice;UNION;UNION ALL;INTERSECT;INTERSECT ALL;EXCEPT;EXCEPT ALL;"+
	"scalar subquery;EXISTS;NOT EXISTS;IN;NOT IN;row IN;ANY;ALL;correlated;correlated twice;correlated aggregate;correlated LIMIT;"+
	"GROUP BY;HAVING;FILTER;aggregate ORDER BY;ROLLUP;CUBE;GROUPING SETS;DISTINCT;ORDER BY;LIMIT;"+
	"row_number;rank;dense_rank;percent_rank;cume_dist;ntile;lag;lead;first_value;last_value;nth_value;window aggregate;"+
	"IGNORE NULLS;ROWS;RANGE;GROUPS;EXCLUDE;WINDOW;QUALIFY", ";")

// A tally is what a run has seen.
type tally struct {
	mu                                sync.Mutex
	queries, withRows, secondOpinions int
	failures, unanswered              int
	spent                             [2]time.Duration
	features, faults                  map[string]int
}

// add counts a query, and returns how many have now had its fault.
func (t *tally) add(o outcome, features map[string]bool) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queries++
	t.spent[gamaySQL] += o.spent[gamaySQL]
	t.spent[duckSQL] += o.spent[duckSQL]
	if o.fault != "" {
		t.failures++
		t.faults[o.fault]++
		return t.faults[o.fault]
	}
	if o.secondOpinion {
		t.secondOpinions++
	}
	if o.unanswered {
		t.unanswered++
	}
	if o.rows > 0 {
		t.withRows++
		for feature := range features {
			t.features[feature]++
		}
	}
	return 0
}

// enoughToJudge is the least run that can be expected to cover everything.
const enoughToJudge = 2000

func (t *tally) report(test *testing.T) {
	test.Logf("%d queries: %d differ, %d agree on some rows, %d agree only with DuckDB's second opinion, %d break DuckDB; Gamay took %v and DuckDB %v",
		t.queries, t.failures, t.withRows, t.secondOpinions, t.unanswered,
		t.spent[gamaySQL].Round(time.Millisecond), t.spent[duckSQL].Round(time.Millisecond))
	for fault, count := range t.faults {
		test.Errorf("%d times, %s", count, fault)
	}
	if t.queries < enoughToJudge {
		return
	}
	if t.withRows < t.queries/2 {
		test.Error("too few queries have rows")
	}
	if t.secondOpinions+t.unanswered > t.queries/200 {
		test.Error("DuckDB fails or disagrees with itself too often to be a reference")
	}
	var counts []string
	all := slices.Clone(features)
	for _, f := range slices.Concat(scalarForms, aggregateForms, groupForms) {
		all = append(all, f.gamay)
	}
	for _, feature := range all {
		if t.features[feature] == 0 {
			test.Errorf("no query with rows had %s", feature)
		}
	}
	for _, feature := range features {
		counts = append(counts, fmt.Sprint(feature, " ", t.features[feature]))
	}
	test.Log(strings.Join(counts, "; "))
}
