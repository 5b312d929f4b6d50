package unsnap

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy/xerial"
)

func FuzzDecode(f *testing.F) {
	text := repetitive(rand.New(rand.NewPCG(1, 2)), 600)
	f.Add(s2.EncodeSnappy(nil, text))
	f.Add(xerial.Encode(nil, text))
	room := make([]byte, 1<<17)
	f.Fuzz(func(t *testing.T, src []byte) {
		if n, ok := Decode(room, src); ok {
			if want, err := plain(src); err != nil || !bytes.Equal(room[:n], want) {
				t.Fatalf("got %d bytes, but the library %d (%v)", n, len(want), err)
			}
		}
		if n, ok := Decode(room, s2.EncodeSnappy(nil, src)); len(src) > 0 && len(src)+slack <= len(room) && (!ok || !bytes.Equal(room[:n], src)) {
			t.Fatalf("%d bytes came back as %d others (%v)", len(src), n, ok)
		}
	})
}
