package kafka

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
)

// A record of a push topic has one message as its value, and all else in its key, which costs less than headers and
// which no broker restamps. docs/storage-format.md specifies it.
const (
	pushFormat   = 1
	pushKeyStart = 18 // the bytes before the two varints

	backfillFlag = 1 << 0
	recentFlag   = 1 << 1
)

var errNotAPush = errors.New("Gamay did not write it") //nolint:staticcheck // a name

func appendPushKey(dst []byte, push *pipeline.Push, m *decode.Message) []byte {
	var flags byte
	if push.Backfill {
		flags |= backfillFlag
	}
	if push.Recent {
		flags |= recentFlag
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, pushFormat, flags), push.ID)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(m.Millis))
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(m.Offset)), uint64(m.Size))
}

// readPushRecord leaves the push's TopicID out.
func readPushRecord(r *kgo.Record) (push pipeline.Push, m decode.Message, err error) {
	key := r.Key
	if len(key) <= pushKeyStart || key[0] == 0 {
		return push, m, errNotAPush
	} else if key[0] > pushFormat {
		return push, m, fmt.Errorf("it has format %d, and this release reads up to %d; upgrade this server", key[0], pushFormat)
	}
	place, placeSize := binary.Uvarint(key[pushKeyStart:])
	size, sizeSize := binary.Uvarint(key[pushKeyStart+max(placeSize, 0):])
	push = pipeline.Push{
		ID: binary.LittleEndian.Uint64(key[2:]), Millis: int64(binary.LittleEndian.Uint64(key[10:])),
		Backfill: key[1]&backfillFlag != 0, Recent: key[1]&recentFlag != 0, Base: r.Offset - int64(place),
	}
	if placeSize <= 0 || sizeSize <= 0 || max(place, size) > math.MaxInt64 || push.ID == 0 || r.Value == nil {
		return push, m, errNotAPush
	}
	return push, decode.Message{Value: r.Value, Size: int(size), Offset: int64(place), Millis: push.Millis, Partition: -1}, nil
}
