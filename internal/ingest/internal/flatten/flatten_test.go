package flatten

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

func flattenerOf(key string, others ...string) *Flattener {
	def := &schema.Definition{Key: []int{0}, Upsert: &schema.Upsert{}, Flatten: &schema.Flatten{Delimiter: ".", Unnest: []string{"xs", "xs.ys"}}}
	for _, name := range append([]string{key}, others...) {
		def.Columns = append(def.Columns, schema.Column{Name: name, Type: vector.Int})
	}
	return Compile(def).NewFlattener()
}

func TestKeyStaysWhenItsTextIsThePrimaryKey(t *testing.T) {
	for primary, want := range map[string]string{"__key": `{"id":1}`, "n": `{"id":1,"after.id":1}`} {
		if got, _ := flattenerOf(primary, "after.id").Flatten([]byte(`{"id":1}`), nil, func([]byte) {}); string(got) != want {
			t.Errorf("keyed by %s: got %s, want %s", primary, got, want)
		}
	}
}

// FuzzFlatten also holds the result to be the same wherever in a buffer the message lies.
func FuzzFlatten(f *testing.F) {
	f.Add([]byte(`{"id":1}`), []byte(` {"op":"d","before":{"id":1,"xs":[{"ys":[1,2]},{}]},"source":{"connector":"x"}} `))
	f.Add([]byte(`{"schema":{"fields":[{"field":"id","type":"bytes"}]},"payload":{"id":"AQ=="}}`), []byte(`null`))
	f.Add([]byte(nil), []byte(`{"schema":{"fields":[{"field":"m","values":{"type":"bytes"}}]},"payload":{"m":{"a":"AQ=="},"xs":[1,2]}}`))
	f.Add([]byte(nil), []byte(`{"op":"c","after":"{\"id\":1}","source":{"connector":"mongodb"}}`))
	flattener := flattenerOf("after.id", "xs.ys", "m__VALUES", "source.connector")
	f.Fuzz(func(t *testing.T, key, message []byte) {
		run := func(message []byte) (texts []string) {
			newKey, _ := flattener.Flatten(key, message, func(m []byte) { texts = append(texts, string(m)) })
			if json.Valid(key) && !json.Valid(newKey) {
				t.Fatalf("the key is not JSON: %s", newKey)
			}
			return texts
		}
		tight, loose := run(slices.Clip(message)), run(slices.Grow(message, 100))
		if !slices.Equal(tight, loose) && len(message) > 0 {
			t.Fatalf("got %q and %q", tight, loose)
		}
		for _, text := range tight {
			if json.Valid(message) && !json.Valid([]byte(text)) {
				t.Fatalf("not JSON: %s", text)
			}
		}
	})
}
