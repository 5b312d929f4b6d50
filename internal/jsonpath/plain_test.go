package jsonpath

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A new scanner has no guesses, so it takes no member the quick way.
func TestPlainMembersAreFoundAsByANewScanner(t *testing.T) {
	r, trie := rand.New(rand.NewPCG(7, 8)), NewTrie()
	names := []string{"a", "thirteen_long", "fourteen_long_", "unwanted", "B", "a", "deep", "z"}
	for _, name := range names[:3] {
		trie.Member(Root, name)
	}
	trie.OtherCase(Root, "b")
	trie.Member(trie.Member(Root, "deep"), "x")
	run := func(of string, most int) string { return strings.Repeat(of, r.IntN(most)) }
	practised, quick := trie.NewScanner(0), 0
	for range 10_000 {
		doc := []byte{'{'}
		for _, name := range names {
			doc = fmt.Appendf(doc, "%q:%s,", name, []string{
				`"` + run("x", 70) + `"`, `"` + run("é", 9) + `\",` + run("x", 9) + `"`, "1" + run("0", 20), "9" + run("9", 18) + ".0" + run("5", 11),
				"null", "0", "-1", "1e5", "1.5e3", `{"x":1}`, ` 1 `,
			}[r.IntN(11)])
		}
		doc = fmt.Appendf(doc, `"end":"%s"}`, run("x", 100))
		if r.IntN(2) == 0 {
			const odd = "\"\\,.:0en} \n\x00"
			doc[r.IntN(len(doc))] = odd[r.IntN(len(odd))]
		}
		_, taken := plainMembers(doc, 1, practised.guesses[Root], make([]span, len(practised.spans)))
		quick += taken
		fresh := trie.NewScanner(0)
		got, want := practised.Scan(doc), fresh.Scan(doc)
		if fmt.Sprint(got) != fmt.Sprint(want) || got == nil && (!slices.Equal(practised.spans, fresh.spans) || practised.Count(Root) != fresh.Count(Root)) {
			t.Fatalf("%s:\n got %v, %v\nwant %v, %v", doc, practised.spans, got, fresh.spans, want)
		}
	}
	if quick < 2500 {
		t.Errorf("only %d members were taken the quick way", quick)
	}
}
