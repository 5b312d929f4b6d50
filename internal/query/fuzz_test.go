package query

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/sql/wire"
)

// A message with a good checksum is refused without a panic, or is a plan that is sent on as it came.
func FuzzFragment(f *testing.F) {
	fragments := storedFragments(f, wire.Version)
	for _, query := range slices.Sorted(maps.Keys(fragments)) {
		f.Add(fragments[query])
	}
	f.Add(EncodeError(redefined("the key")))
	engine := NewEngine(1<<30, 1<<20)
	f.Fuzz(func(t *testing.T, message []byte) {
		if len(message) < 4 {
			return
		}
		if message = resealed(message); DecodeError(message) == nil {
			t.Fatal("an error has turned into none")
		}
		fragment, err := engine.DecodeFragment(message)
		if panicked, ok := errors.AsType[*bug.Error](err); ok {
			t.Fatalf("%v\n%s", err, panicked.Stack)
		} else if err != nil {
			return
		}
		fragment.Tables()
		fragment.Keys()
		fragment.types()
		sent, err := fragment.MarshalBinary()
		if err == nil {
			fragment, err = engine.DecodeFragment(sent)
		}
		if err != nil {
			t.Fatal(err)
		}
		if again, err := fragment.MarshalBinary(); err != nil || !bytes.Equal(again, sent) {
			t.Fatalf("%x became %x, %v", sent, again, err)
		}
	})
}
