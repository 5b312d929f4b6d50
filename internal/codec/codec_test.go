package codec

import (
	"errors"
	"fmt"
	"math"
	"testing"
)

func TestFieldsReadBackAndAShortRecordIsDamage(t *testing.T) {
	data := AppendInt(AppendUint([]byte("skipped"), uint64(math.MaxUint64)), int64(math.MinInt64))
	data = AppendInt(Pad(AppendBytes(AppendBool(data, true), "text")), int32(-3))
	for end := 7; end <= len(data); end++ {
		r := NewReader("f", data, 7, end)
		got := fmt.Sprintln(r.Uint(), r.Int(), r.Bool(), r.Text())
		r.Align()
		got += fmt.Sprint(r.Int())
		var damage *DamageError
		if end < len(data) && (!errors.As(r.Err(), &damage) || damage.Offset > int64(end)) {
			t.Fatalf("cut at %d: got %v", end, r.Err())
		}
		if end == len(data) && (r.Err() != nil || got != "18446744073709551615 -9223372036854775808 true text\n-3") {
			t.Fatalf("got %q, %v", got, r.Err())
		}
	}
}

func TestACountCannotExceedTheBytesLeft(t *testing.T) {
	data := AppendUint(nil, 1<<40)
	if r := NewReader("f", data, 0, len(data)); r.Count() != 0 || r.Err() == nil {
		t.Fatal("it was taken")
	}
}

func TestChecksumIsCRC32C(t *testing.T) {
	if got := Checksum([]byte("123456789")); got != 0xE3069283 {
		t.Fatalf("got %x", got)
	}
}
