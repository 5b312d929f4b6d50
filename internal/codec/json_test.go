package codec

import (
	"bytes"
	"errors"
	"testing"
)

func TestEveryBitOfAJSONFileIsCheckedOrMeansNothing(t *testing.T) {
	type state struct {
		Member string
		Step   uint64
	}
	want := state{"a <b>", 1234}
	text, err := EncodeJSON(want)
	if got, errRead := DecodeJSON[state]("f", text); got != want || errors.Join(err, errRead) != nil {
		t.Fatalf("got %v, %v, %v", got, err, errRead)
	}
	for bit := range 8 * len(text) {
		flipped := bytes.Clone(text)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, text := range [][]byte{flipped, text[:bit/8]} {
			got, err := DecodeJSON[state]("f", text)
			if named := errors.As(err, new(*DamageError)) || errors.As(err, new(*VersionError)); !named && got != want {
				t.Fatalf("%s gives %v, %v", text, got, err)
			}
		}
	}
}
