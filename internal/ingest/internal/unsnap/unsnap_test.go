package unsnap

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy/xerial"
)

// repetitive has literals and repeats of every length and distance.
func repetitive(r *rand.Rand, size int) (text []byte) {
	for len(text) < size {
		for range r.IntN(1 << r.IntN(9)) {
			text = append(text, byte(r.Uint32()))
		}
		for back, n := 1+r.IntN(1<<r.IntN(18)), r.IntN(1<<r.IntN(9)); n > 0 && back <= len(text); n-- {
			text = append(text, text[len(text)-back])
		}
	}
	return text
}

func TestDecodesWhatTheLibraryDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		text := repetitive(r, 1+r.IntN(1<<r.IntN(19)))
		room := make([]byte, len(text)+slack)
		for _, src := range [][]byte{s2.EncodeSnappy(nil, text), xerial.Encode(nil, text)} {
			if n, ok := Decode(room, src); !ok || !bytes.Equal(room[:n], text) {
				t.Fatalf("%d bytes came back as %d others (%v)", len(text), n, ok)
			}
			if _, ok := Decode(room[1:], src); ok {
				t.Fatalf("%d bytes were decoded without room to spare", len(text))
			}
			for range 5 {
				damaged := bytes.Clone(src[:len(src)-r.IntN(2)*r.IntN(len(src))])
				damaged[r.IntN(len(damaged))] = byte(r.Uint32())
				if n, ok := Decode(room, damaged); ok {
					if want, err := plain(damaged); err != nil || !bytes.Equal(room[:n], want) {
						t.Fatalf("damaged input gave %d bytes, but the library %d (%v)", n, len(want), err)
					}
				}
			}
		}
	}
}

func plain(src []byte) ([]byte, error) {
	if bytes.HasPrefix(src, []byte(javaMagic)) {
		return xerial.Decode(src)
	}
	return s2.Decode(nil, src)
}

func BenchmarkEvents(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	var schema, text []byte
	for i := range 36 {
		schema = fmt.Appendf(schema, `{"type":"int64","optional":true,"field":"field_%d"},`, i*i)
	}
	for i := range 400 {
		text = fmt.Appendf(text, `{"schema":[%s],"payload":{"after":{"id":%d,"customer":%d,"amount":%.2f,"note":"ring bell %d"},"source":{"lsn":%d,"ts_ms":%d}}}`,
			schema, r.IntN(1e6), r.IntN(1e5), r.Float64()*500, r.IntN(1e6), 1e7+100*i, 17e11+int64(i))
	}
	src, room := s2.EncodeSnappy(nil, text), make([]byte, len(text)+slack)
	for name, decode := range map[string]func(){"own": func() { Decode(room, src) }, "library": func() { _, _ = s2.Decode(room, src) }} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(text))); b.Loop(); {
				decode()
			}
		})
	}
}
