package main

import "testing"

func TestAdvertisedAddresses(t *testing.T) {
	for text, want := range map[string]hostPort{
		"gamay.example": {"gamay.example", 0}, "gamay:443": {"gamay", 443}, "::1": {"::1", 0}, "[::1]": {"::1", 0}, "[::1]:8099": {"::1", 8099},
		"": {}, "0.0.0.0": {}, ":8099": {}, "gamay:0": {}, "gamay:65536": {}, "http://gamay": {}, "http://gamay:9000": {}, "a b": {},
	} {
		var got hostPort
		if err := got.Set(text); got != want || (err == nil) != (want.host != "") {
			t.Errorf("%q: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}
