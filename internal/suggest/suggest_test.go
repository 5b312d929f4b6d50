package suggest

import "testing"

func TestHint(t *testing.T) {
	for name, want := range map[string]string{
		"amout": `did you mean "amount"?`, "AMUONT": `did you mean "amount"?`, "ib": `did you mean "id"?`, "xy": "", "country": "",
	} {
		if got := Hint(name, []string{"id", "amount", "created_at"}); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
