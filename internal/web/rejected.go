package web

import (
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/service"
)

type rejectedReply struct {
	Total    int64          `json:"total"`
	Messages []messageReply `json:"messages"`
}

type messageReply struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Key       string `json:"key"`
	Value     string `json:"value"`
	// JSON cannot carry bytes that are not UTF-8, so those come a second time.
	KeyBytes   []byte    `json:"keyBase64,omitempty"`
	ValueBytes []byte    `json:"valueBase64,omitempty"`
	Bytes      int       `json:"bytes"` // of the whole value
	Clipped    bool      `json:"clipped"`
	Reason     string    `json:"reason"`
	Time       time.Time `json:"time"`
}

func (a *api) rejected(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	rejections, err := t.Rejections(r.Context())
	if err != nil {
		return err
	}
	return answer(w, describeRejections(rejections))
}

func describeRejections(rejections service.Rejections) rejectedReply {
	reply := rejectedReply{Total: rejections.Total, Messages: []messageReply{}}
	for _, m := range slices.Backward(rejections.Latest) {
		reply.Messages = append(reply.Messages, messageReply{
			Topic: m.Topic, Partition: m.Partition, Offset: m.Offset, Key: string(m.Key), Value: string(m.Value),
			KeyBytes: ifBinary(m.Key), ValueBytes: ifBinary(m.Value),
			Bytes: m.Size, Clipped: m.Size > len(m.Value), Reason: m.Reason, Time: m.At.UTC(),
		})
	}
	return reply
}

func ifBinary(data []byte) []byte {
	if utf8.Valid(data) {
		return nil
	}
	return data
}
