package record

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Message is a schema or a record batch, in the two parts that Arrow Flight carries.
type Message struct{ Header, Body []byte }

// A Writer makes the messages of one stream.
type Writer struct {
	schema *arrow.Schema
	ipc    *ipc.Writer
	out    outbox
}

// NewWriter returns a writer for batches of the given types.
func NewWriter(types []vector.Type) *Writer {
	w := &Writer{schema: schemaOf(types)}
	w.ipc = ipc.NewWriterWithPayloadWriter(&w.out, ipc.WithSchema(w.schema))
	return w
}

// Write returns the message for a batch, after the schema's if it is the first. The batch is only borrowed, and its
// columns are flat and no slices of others.
func (w *Writer) Write(batch *vector.Batch) ([]Message, error) {
	columns := make([]arrow.Array, len(batch.Columns))
	for i, column := range batch.Columns {
		data, err := toArrow(column)
		if err != nil {
			return nil, err
		}
		columns[i] = array.MakeFromData(data)
	}
	w.out = outbox{room: batch.Size() + 32*len(columns)}
	err := w.ipc.Write(array.NewRecord(w.schema, columns, int64(batch.Rows)))
	return w.out.messages, err
}

// An outbox is an ipc.PayloadWriter.
type outbox struct {
	messages []Message
	room     int // about the size of a batch's body
}

func (*outbox) Start() error { return nil }
func (*outbox) Close() error { return nil }

func (o *outbox) WritePayload(payload ipc.Payload) error {
	header := payload.Meta()
	defer header.Release()
	var body bytes.Buffer
	if ipc.NewMessage(header, memory.NewBufferBytes(nil)).Type() == ipc.MessageRecordBatch {
		body.Grow(o.room)
	}
	err := payload.SerializeBody(&body)
	o.messages = append(o.messages, Message{bytes.Clone(header.Bytes()), body.Bytes()})
	return err
}

// A Reader takes the messages of one stream.
type Reader struct {
	types []vector.Type
	ipc   *ipc.Reader
	in    inbox
}

// NewReader starts a stream from its first message, whose schema must be that of the given types.
func NewReader(schema Message, types []vector.Type) (r *Reader, err error) {
	r = &Reader{types: types, in: inbox{schema}}
	r.ipc, err = ipc.NewReaderFromMessageReader(&r.in, ipc.WithSchema(schemaOf(types)))
	return r, err
}

// Read returns the batch in a message, which it borrows.
func (r *Reader) Read(message Message) (batch *vector.Batch, err error) {
	defer bug.Contain(&err)
	if r.in.next = message; !r.ipc.Next() {
		return nil, cmp.Or(r.ipc.Err(), errors.New("a message holds no record batch"))
	}
	rows := r.ipc.Record()
	rows.Retain() // for good: the vectors share its buffers, and the garbage collector frees them
	batch = &vector.Batch{Rows: int(rows.NumRows()), Columns: make([]*vector.Vector, len(r.types))}
	for i, t := range r.types {
		if batch.Columns[i], err = fromArrow(rows.Column(i).Data(), t); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// An inbox is an ipc.MessageReader.
type inbox struct{ next Message }

func (*inbox) Retain()  {}
func (*inbox) Release() {}

func (in *inbox) Message() (*ipc.Message, error) {
	message := in.next
	if in.next = (Message{}); message.Header == nil {
		return nil, errors.New("the stream needs another message")
	}
	return ipc.NewMessage(memory.NewBufferBytes(message.Header), memory.NewBufferBytes(message.Body)), nil
}
