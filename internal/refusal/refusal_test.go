package refusal

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestTheOutermostKindCountsAndSurvivesTheWire(t *testing.T) {
	inner := Missing("Table", "order", map[string]bool{"orders": true})
	for _, c := range []struct{ err, kind error }{
		{inner, ErrNotFound},
		{fmt.Errorf("while reading: %w", inner), ErrNotFound},
		{New(ErrConflict, "Cannot rebuild: %w", inner), ErrConflict},
		{fmt.Errorf("etcd is %w", ErrUnavailable), ErrUnavailable},
		{io.EOF, nil},
	} {
		sent := Named(KindName(c.err), c.err.Error())
		if !errors.Is(KindOf(c.err), c.kind) || !errors.Is(KindOf(sent), c.kind) || sent.Error() != c.err.Error() {
			t.Errorf("%q is of kind %v, and arrives as %q of kind %v; want %v", c.err, KindOf(c.err), sent, KindOf(sent), c.kind)
		}
	}
}
