package sql

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestWhatIsDeepIsRefused(t *testing.T) {
	const n = 100_000
	many := func(text string) string { return strings.Repeat(text, n) }
	tallButShallow, joinsInJoins := "a", "t"
	for range 30 {
		tallButShallow = "(" + tallButShallow + ")" + strings.Repeat("+a", 30)
		joinsInJoins = "(SELECT * FROM " + joinsInJoins + strings.Repeat(", t", 30) + ")"
	}
	for _, text := range []string{
		many("(") + "1" + many(")"), many("f("), many("NOT "), many("- "), many("+"), many("CASE "), many("ARRAY["), many("a+") + "a",
		"a" + many("::int"), "a" + many(" IS NULL"), "a" + many("[1]"), tallButShallow, "a + (" + many("INTERVAL 1 DAY + "),
		many("(SELECT "), many("(SELECT 1), ") + "1", many("f() OVER (ORDER BY "), numbered(600, "f() OVER (ORDER BY a%d, b%d), ") + "1",
		"1 FROM " + many("("), "1 FROM " + many("(SELECT 1 FROM "), "1 FROM t" + many(", t"), "1 FROM t" + many(" JOIN t"),
		"1 FROM t" + many(" JOIN t ON a"), "1 FROM " + joinsInJoins, "1 GROUP BY " + many("GROUPING SETS ("),
		"1 UNION " + many("("), "1" + many(" EXCEPT SELECT 1"), "1" + many(" UNION SELECT 1 UNION ALL SELECT 1"), "(" + many("WITH a AS ("),
		"(WITH " + numbered(600, "a%d AS (SELECT * FROM a%d), ") + "z AS (SELECT 1) SELECT 1)",
	} {
		if _, err := Parse("SELECT "+text, Limits{}); err == nil || !strings.Contains(err.Error(), "nested deeper") {
			t.Errorf("%.30s...: got %v", text, err)
		}
	}
}

func TestWhatIsOnlyLongIsRead(t *testing.T) {
	const n = 10_000
	many := func(text string) string { return strings.Repeat(text, n) }
	for _, text := range []string{
		many("a = 1 OR b AND c OR ") + "a", "a IN (" + many("1,") + "1)", strings.Repeat("(", 512) + "1" + strings.Repeat(")", 512),
		"1" + many(" UNION ALL (SELECT (SELECT 1) FROM a, b)"), "1 FROM (VALUES " + many("(1, 2), ") + "(1, 2))",
		many("f() OVER (ORDER BY a), ") + "1", "(WITH " + numbered(n, "a%d AS (SELECT * FROM b%d), ") + "z AS (SELECT 1) SELECT 1)",
		// A parser that tried each parenthesis as a query and then as something else would never finish these.
		strings.Repeat("((SELECT ", 100) + "1" + strings.Repeat(") + 1)", 100),
		"1 FROM " + strings.Repeat("((SELECT 1 FROM ", 100) + "t" + strings.Repeat(") a JOIN b ON c)", 100),
	} {
		if _, err := Parse("SELECT "+text, Limits{}); err != nil {
			t.Errorf("%.30s...: %v", text, err)
		}
	}
}

func TestLongTextIsRefused(t *testing.T) {
	if _, err := Parse("SELECT 12", Limits{Text: 8}); err == nil || !strings.Contains(err.Error(), "limit of 8") {
		t.Errorf("got %v", err)
	}
}
