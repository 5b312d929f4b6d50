package table

import (
	"math"
	"time"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// What a table keeps of its rejections, besides their number.
const (
	keptRejections = 100
	keptValueBytes = 8 << 10
	keptTextBytes  = 2 << 10 // of a key, and of a reason
)

func (t *Table) reject(all []Rejection) {
	if len(all) > 0 {
		latest := clipRejections(all)
		t.state.reject(int64(len(all)), latest)
		t.pending.reject(int64(len(all)), latest)
	}
}

// rejectionOf describes row i by its values, since the table never sees the message.
func rejectionOf(def *schema.Definition, rows *vector.Batch, i int, v *upsert.Version, cause error) Rejection {
	r := Rejection{Partition: int32(v.Origin) - 1, Offset: v.Offset, Value: []byte{'{'}, Reason: cause.Error(), At: time.Now()}
	if v.Origin > 0 && def.Stream != nil {
		r.Topic = def.Stream.Topic
	}
	for place, c := range def.Columns {
		r.Value = append(rows.Columns[place].FormatJSON(append(vector.AppendJSONString(r.Value, c.Name), ':'), i), ',')
	}
	r.Value[len(r.Value)-1] = '}'
	return r
}

// clipRejections returns copies of the latest rejections, cut to size.
func clipRejections(all []Rejection) []Rejection {
	var latest []Rejection
	for _, r := range all[max(0, len(all)-keptRejections):] {
		r.Size, r.At = max(r.Size, len(r.Value)), r.At.Truncate(time.Microsecond).UTC()
		r.Key, r.Value = clip(r.Key, keptTextBytes), clip(r.Value, keptValueBytes)
		reason := string(clip(r.Reason, keptTextBytes))
		if len(reason) < len(r.Reason) {
			reason += "…"
		}
		r.Reason = reason
		latest = append(latest, r)
	}
	return latest
}

// clip returns a copy of at most the first bytes of data, without splitting a character of UTF-8.
func clip[T string | []byte](data T, most int) []byte {
	end := min(len(data), most)
	for end < len(data) && end > most-utf8.UTFMax && !utf8.RuneStart(data[end]) {
		end--
	}
	return append([]byte(nil), data[:end]...)
}

// reject counts rejections, and keeps the latest of them.
func (s *state) reject(count int64, latest []Rejection) {
	s.rejected += count
	s.rejections = append(s.rejections, latest...)
	s.rejections = s.rejections[max(0, len(s.rejections)-keptRejections):]
}

func appendRejections(dst []byte, count int64, latest []Rejection) []byte {
	dst = codec.AppendUint(codec.AppendUint(dst, count), len(latest))
	for _, r := range latest {
		dst = codec.AppendInt(codec.AppendInt(codec.AppendBytes(dst, r.Topic), r.Partition), r.Offset)
		dst = codec.AppendUint(codec.AppendBytes(codec.AppendBytes(dst, r.Key), r.Value), r.Size)
		dst = codec.AppendInt(codec.AppendBytes(dst, r.Reason), r.At.UnixMicro())
	}
	return dst
}

func readRejections(r *codec.Reader) (count int64, latest []Rejection) {
	count = int64(r.UpTo(math.MaxInt))
	for range r.Count() {
		latest = append(latest, Rejection{
			Topic: r.Text(), Partition: int32(r.Int()), Offset: r.Int(),
			Key: append([]byte(nil), r.Bytes()...), Value: append([]byte(nil), r.Bytes()...), Size: r.UpTo(math.MaxInt),
			Reason: r.Text(), At: time.UnixMicro(r.Int()).UTC(),
		})
	}
	return count, latest
}
