package broker

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/vector"
)

// flushBytes is how much of an answer is formatted before it is written, so that its text is never all in memory.
const flushBytes = 64 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A Response is an answer or a failure.
type Response struct {
	result  *query.Result
	failure *failure

	requestID  int64
	clientID   string
	brokerID   string
	multiStage bool
	tables     []string
	servers    int
	elapsed    time.Duration
}

// ErrorCode returns Pinot's code for the failure, or -1 if there is none.
func (r *Response) ErrorCode() int {
	if r.failure == nil {
		return -1
	}
	return r.failure.Code
}

// FailureKind returns a word for the failure's code, such as timeout, or "" if there is none.
func (r *Response) FailureKind() string {
	if r.failure == nil {
		return ""
	}
	return r.failure.kind
}

// Elapsed returns how long the statement took.
func (r *Response) Elapsed() time.Duration { return r.elapsed }

// HTTPStatus returns the status for a client that asks for failures as HTTP statuses. Others get 200.
func (r *Response) HTTPStatus() int {
	if r.failure == nil {
		return http.StatusOK
	}
	return r.failure.status
}

// Bytes returns the memory that the answer holds until it is released.
func (r *Response) Bytes() int64 {
	if r.result == nil {
		return 0
	}
	return r.result.Bytes()
}

// Release gives the answer's memory back. The response cannot be written afterwards.
func (r *Response) Release() {
	if r.result != nil {
		r.result.Release()
	}
}

// WriteTo writes Pinot's JSON.
func (r *Response) WriteTo(w io.Writer) (written int64, err error) {
	buffer := buffers.Get().(*[]byte)
	text := (*buffer)[:0]
	text = append(text, '{')
	defer func() {
		if *buffer = text; cap(text) <= 2*flushBytes {
			buffers.Put(buffer)
		}
	}()
	flush := func() {
		var n int
		n, err = w.Write(text)
		written, text = written+int64(n), text[:0]
	}
	if r.result != nil {
		text = appendSchema(append(text, `"resultTable":{"dataSchema":`...), r.result)
		text = append(text, `,"rows":[`...)
		separator := ""
		for _, batch := range r.result.Batches {
			for row := range batch.Rows {
				if text, separator = appendRow(append(text, separator...), batch, row), ","; len(text) >= flushBytes {
					if flush(); err != nil {
						return written, err
					}
				}
			}
		}
		text = append(text, "]},"...)
	}
	text = append(r.appendSummary(text), "}\n"...)
	flush()
	return written, err
}

func appendSchema(text []byte, result *query.Result) []byte {
	text = appendList(append(text, `{"columnNames":`...), result.Names, func(name string) string { return name })
	return append(appendList(append(text, `,"columnDataTypes":`...), result.Types, vector.Type.String), '}')
}

func appendList[T any](text []byte, items []T, spell func(T) string) []byte {
	text = append(text, '[')
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = vector.AppendJSONString(text, spell(item))
	}
	return append(text, ']')
}

func appendRow(text []byte, batch *vector.Batch, row int) []byte {
	separator := byte('[')
	for _, column := range batch.Columns {
		text, separator = column.FormatJSON(append(text, separator), row), ','
	}
	return append(text, ']')
}
