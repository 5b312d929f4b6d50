package wire

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func TestVectorsOfEveryTypeArriveAsTheyWere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, typ := range vectortest.Types {
		flat := vectortest.Random(r, typ, 200)
		for _, sent := range []*vector.Vector{flat, flat.Slice(7, 90), vectortest.Coded(r, flat), vector.New(typ)} {
			message, err := Write(func(c *Coder) { c.Vector(&sent) })
			var got *vector.Vector
			if err == nil {
				err = Read(message, func(c *Coder) { c.Vector(&got) })
			}
			if err != nil || got.Type != typ || !slices.Equal(vectortest.Texts(got), vectortest.Texts(sent)) {
				t.Errorf("%s: got %v, %v", typ, got, err)
			}
		}
	}
}

func TestWhatTheFormatLacksIsNotWritten(t *testing.T) {
	var stranger fmt.Stringer = vector.Long
	tooNew := uint8(4)
	for cause, describe := range map[string]func(*Coder){
		"no place for a vector.Type": func(c *Coder) { OneOf(c, &stranger, []Kind[fmt.Stringer]{KindOf[fmt.Stringer, strings.Builder]()}) },
		"newer than the format":      func(c *Coder) { Enum(c, &tooNew, 3) },
	} {
		if _, err := Write(describe); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestEndlessNestingIsRefused(t *testing.T) {
	message, _ := Write(func(c *Coder) {
		for range deepest + 1 {
			c.Is(true)
		}
	})
	var nest func(*Coder)
	nest = func(c *Coder) { c.Nested(func() { c.Is(true); nest(c) }) }
	if err := Read(message, nest); err == nil || !strings.Contains(err.Error(), "nested too deeply") {
		t.Errorf("got %v", err)
	}
}
