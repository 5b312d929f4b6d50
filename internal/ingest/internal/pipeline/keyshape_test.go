package pipeline

import "testing"

func TestShapesOfKeys(t *testing.T) {
	for _, c := range []struct {
		a, b      string
		converted bool
		same      bool
	}{
		{"\x00\x00\x00\x00\x07\x02", "\x00\x00\x00\x00\x07\x84\x01", true, true},
		{"\x00\x00\x00\x00\x07\x02", "\x00\x00\x00\x00\x08\x02", true, false},
		{"\x00\x00\x00\x00\x07\x02\x00\x00", "\x00\x00\x00\x00\x08\x02\x00\x00", false, true}, // two longs
		{`{"a":[1,"x"],"b":true}`, `{"a":[[2],{"c":3}],"b":false}`, false, true},
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, false, false},
		{`{"a":"\\","b":1}`, `{"a":"\"\":","b":1}`, false, true},
		{`{6b29fc40}`, `6b29fc40`, false, true},
		{``, `{"`, false, true},
	} {
		var s shaper
		of := func(key string) uint64 {
			if c.converted {
				return s.of([]byte(key), []byte(`{"id":1}`))
			}
			return s.of([]byte(key), []byte(key))
		}
		if same := of(c.a) == of(c.b); same != c.same {
			t.Errorf("%q and %q are of one shape: %v", c.a, c.b, same)
		}
	}
}
