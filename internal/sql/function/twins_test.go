package function

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

func run(kernel Kernel, result vector.Type, args ...*vector.Vector) *Frame {
	f := &Frame{Rows: args[len(args)-1].Len(), Out: vector.New(result)}
	for _, arg := range args {
		f.Args = append(f.Args, Column(arg))
	}
	kernel(f)
	return f
}

// randomMillis returns times around 1970, near and far, often close to the one before.
func randomMillis(r *rand.Rand, n int) []int64 {
	times := make([]int64, n)
	for i := range times {
		if times[i] = int64(r.Uint64()) >> (14 + r.IntN(20)); i > 0 && r.IntN(2) == 0 {
			times[i] = times[i-1] + r.Int64N(3*millisPerDay)
		}
	}
	return times
}

func plainTruncate(t time.Time, unit calendarUnit) time.Time {
	y, m, d := t.Date()
	switch unit {
	case day:
	case week:
		d -= (int(t.Weekday()) + 6) % 7
	case month:
		d = 1
	case quarter:
		m, d = (m-1)/3*3+1, 1
	case year:
		m, d = 1, 1
	default:
		return t.Truncate(time.Duration(unitMicros[unit]) * time.Microsecond)
	}
	return time.Date(y, m, d, 0, 0, 0, 0, t.Location())
}

func TestDateTruncAgreesWithTime(t *testing.T) {
	times := randomMillis(rand.New(rand.NewPCG(1, 1)), 3000)
	millis, micros := &vector.Vector{Type: vector.Long, Ints: times}, vector.New(vector.Timestamp)
	for _, x := range times {
		micros.AppendInt(1000*x + 999)
	}
	for _, zoneName := range []string{"UTC", "+00:00", "America/New_York"} {
		z, _ := loadZone(zoneName)
		for unit := millisecond; unit <= year; unit++ {
			if zoneName == "America/New_York" && unit < day {
				continue // time.Truncate knows no zones
			}
			kernel, err := prepareDateTrunc([]vector.Value{{Text: calendarUnitNames[unit]}, {}, {Text: "MILLISECONDS"}, {Text: zoneName}, {}})
			if err != nil {
				t.Fatal(err)
			}
			fromMillis, fromMicros := run(kernel, vector.Long, nil, millis).Out, run(kernel, vector.Timestamp, nil, micros).Out
			for i, x := range times {
				want := plainTruncate(time.UnixMilli(x).In(z.location), unit).UnixMilli()
				if fromMillis.Ints[i] != want || fromMicros.Ints[i] != 1000*want {
					t.Fatalf("%s of %d in %s: got %d and %d, want %d", calendarUnitNames[unit], x, zoneName, fromMillis.Ints[i], fromMicros.Ints[i], want)
				}
			}
		}
	}
}

func TestDateFieldsAgreeWithTime(t *testing.T) {
	for _, x := range randomMillis(rand.New(rand.NewPCG(2, 2)), 20_000) {
		at := time.UnixMilli(x).UTC()
		weekYear, weekNumber := at.ISOWeek()
		for i, want := range []int{
			at.Year(), (int(at.Month()) + 2) / 3, int(at.Month()), weekNumber, weekYear, at.YearDay(), at.Day(),
			(int(at.Weekday())+6)%7 + 1, at.Hour(), at.Minute(), at.Second(), at.Nanosecond() / 1e6,
		} {
			if got := dateFields[i].of(x); got != int64(want) {
				t.Fatalf("%s of %v: got %d, want %d", dateFields[i].names[0], at, got, want)
			}
		}
	}
}

func TestJodaReadsWhatItWrites(t *testing.T) {
	for _, source := range []string{"yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "EEEE, MMM d yyyy hh:mm:ss.SSSSSS a Z", "xxxx ww e kk mm ss SSS Z", "yyyy DDDHHmmssSSSZ"} {
		pattern, err := compileJoda(source, "-03:30")
		if err != nil {
			t.Fatal(err)
		}
		for _, x := range randomMillis(rand.New(rand.NewPCG(3, 3)), 2000) {
			text := string(pattern.format(nil, x))
			if got, err := pattern.parse(text); got != x {
				t.Fatalf("%d is written %s and read as %d, %v", x, text, got, err)
			}
		}
	}
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	random := func(most int, alphabet ...string) string {
		var s strings.Builder
		for range r.IntN(most) {
			s.WriteString(alphabet[r.IntN(len(alphabet))])
		}
		return s.String()
	}
	for range 2000 {
		source := random(6, "a", "é", "%", "%", `\%`, ".", "\n")
		if r.IntN(4) == 0 {
			source = "%" + random(4, "a", "é") + "%"
		}
		pattern, _ := parseLike(source, `\`)
		twin, err := pattern.regexp(false)
		if err != nil {
			t.Fatal(err)
		}
		texts := vector.New(vector.String)
		for range 31 {
			texts.AppendText(random(6, "a", "a", "é", "%", ".", "\n"))
		}
		texts = texts.Slice(1, 31)
		for i, got := range run(pattern.literalKernel(), vector.Bool, texts).Out.Ints {
			if s := texts.Text(i); got != Bit(twin.MatchString(s)) {
				t.Fatalf("%q LIKE %q should be %t", s, source, twin.MatchString(s))
			}
		}
	}
}

func TestModConstantAgreesWithRemainder(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 20_000 {
		y := max(2, int64(r.Uint32()>>r.IntN(32)))
		xs, out := []int64{0, y, y - 1, math.MaxUint32, math.MaxUint32 + 1, -1, int64(r.Uint32())}, make([]int64, 7)
		modConstant(out, xs, y)
		for i, x := range xs {
			if out[i] != x%y {
				t.Fatalf("%d %% %d: got %d", x, y, out[i])
			}
		}
	}
}

func TestOneBucketAgreesWithEachRow(t *testing.T) {
	r, filled := rand.New(rand.NewPCG(3, 8)), 0
	for _, first := range randomMillis(r, 400) {
		in, unit, micros := make([]int64, 70), []calendarUnit{minute, hour, day, month}[r.IntN(4)], r.IntN(2) == 0
		for i := range in {
			in[i] = first + r.Int64N(20_000)
		}
		in[r.IntN(len(in))] += r.Int64N(3) * (r.Int64N(1<<38) - 1<<37)
		got, want := make([]int64, len(in)), make([]int64, len(in))
		if floorToUnit(want, in, unit, micros); inOneBucket(got, in, unit, micros) {
			if filled++; !slices.Equal(got, want) {
				t.Fatalf("unit %d of %v: got %v", unit, in, got)
			}
		}
	}
	if filled < 50 {
		t.Errorf("only %d batches lay in one bucket", filled)
	}
}
