package query

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/record"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Message is one FlightData of a part on its way. For each root that gave rows there is an Arrow schema, and then
// record batches. The last message has only a Note, with all else that the part holds.
type Message struct {
	Header, Body []byte // an Arrow IPC message
	Note         []byte // the application's metadata
}

// messageBytes is the size at which a record batch ends. One row, such as a large set of distinct values, can exceed it.
const messageBytes = 1 << 20

// A note says what an Arrow message is. Small pieces share a record batch, and a large one takes several.
type note struct {
	output   int
	pieces   []stretch // none for a schema
	checksum int64     // of the header and the body
}

type stretch struct{ rows, order int }

func (n *note) code(c *wire.Coder, outputs int) {
	c.Place(&n.output, outputs)
	wire.List(c, &n.pieces, func(s *stretch) {
		c.Int(&s.rows)
		c.Int(&s.order)
	})
	c.Int64(&n.checksum)
}

func checksumOf(m record.Message) int64 {
	return int64(codec.Checksum(m.Header))<<32 | int64(codec.Checksum(m.Body))
}

// Send hands over a part that ran in a cluster, a message at a time. The messages are the callee's to keep.
func (p *Part) Send(send func(Message) error) (err error) {
	defer bug.Contain(&err)
	for i, types := range p.of.types() {
		if err := p.sendOutput(i, types, send); err != nil {
			return err
		}
	}
	last, err := wire.Write(p.codeRest)
	if err != nil {
		return err
	}
	return send(Message{Note: last})
}

func (p *Part) sendOutput(at int, types []vector.Type, send func(Message) error) error {
	if len(p.outputs[at].pieces) == 0 {
		return nil
	}
	writer, batch, size := record.NewWriter(types), vector.NewBatch(types), 0
	var pieces []stretch
	flush := func() error {
		messages, err := writer.Write(batch)
		for i := 0; err == nil && i < len(messages); i++ {
			n, m := note{output: at, checksum: checksumOf(messages[i])}, Message{Header: messages[i].Header, Body: messages[i].Body}
			if i == len(messages)-1 {
				n.pieces = pieces
			}
			if m.Note, err = wire.Write(func(c *wire.Coder) { n.code(c, len(p.outputs)) }); err == nil {
				err = send(m)
			}
		}
		batch.Reset()
		pieces, size = pieces[:0], 0
		return err
	}
	for _, piece := range p.outputs[at].pieces {
		step := max(1, piece.Rows/(1+2*piece.Size()/messageBytes))
		for from := 0; from < piece.Rows; from += step {
			some := piece.Slice(from, min(from+step, piece.Rows))
			batch.AppendAll(some)
			if pieces, size = append(pieces, stretch{some.Rows, piece.Order}), size+some.Size(); size >= messageBytes {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	return flush()
}

// codeRest codes all but the rows, which it counts so that none can go missing unseen.
func (p *Part) codeRest(c *wire.Coder) {
	for i := range p.outputs {
		out, rows := &p.outputs[i], 0
		for _, piece := range out.pieces {
			rows += piece.Rows
		}
		sent := rows
		c.Int(&sent)
		c.Check(sent == rows, "other rows were sent than arrived")
		if c.Is(out.err != nil) {
			codeError(c, &out.err)
		}
	}
	s := &p.stats
	for _, count := range []*int64{
		&s.Rows, &s.ValuesInFilter, &s.ValuesPostFilter, &s.TableRows, &s.Sealed.Queried, &s.Sealed.Processed, &s.Sealed.Matched,
		&s.Consuming.Queried, &s.Consuming.Processed, &s.Consuming.Matched,
	} {
		c.Int64(count)
	}
	wire.List(c, &p.work, func(work *exec.Work) {
		c.Int64(&work.Rows)
		wire.Integer(c, &work.Elapsed)
	})
	c.Check(!p.of.profiled || len(p.work) == len(p.of.nodes()), "the profile is not the plan's")
	keys := 0
	for _, columns := range p.of.keyColumns() {
		keys += columns[0].Len()
	}
	wire.List(c, &p.found, func(place *int) { c.Place(place, keys) })
	c.Bool(&p.unsure)
}

// Receive puts together the part that a server sent for the fragment, and charges it to the broker's memory.
// It borrows each message until it asks for the next, and asks for none after the part's last.
func (f *Fragment) Receive(next func() (Message, error)) (*Part, error) {
	types := f.types()
	r := receiver{Part: &Part{of: f, outputs: make([]output, len(types)), account: f.engine.pool.Open()}, types: types}
	r.charge, r.readers = r.account.Charge("receiving rows"), make([]*record.Reader, len(types))
	if err := r.receive(next); err != nil {
		r.Release()
		return nil, err
	}
	return r.Part, nil
}

type receiver struct {
	*Part
	types   [][]vector.Type
	readers []*record.Reader
	charge  memory.Charge
}

func (r *receiver) receive(next func() (Message, error)) error {
	for {
		m, err := next()
		if err != nil {
			return fmt.Errorf("a server's answer broke off: %w", err)
		} else if err := r.charge.Add(len(m.Body)); err != nil {
			return err
		}
		last := len(m.Header) == 0
		if last {
			err = wire.Read(m.Note, r.codeRest)
		} else {
			err = r.take(m)
		}
		if err != nil {
			return unfit{fmt.Errorf("cannot read a server's answer: %w", err)}
		} else if last {
			return nil
		}
	}
}

func (r *receiver) take(m Message) (err error) {
	var n note
	message := record.Message{Header: m.Header, Body: m.Body}
	if err := wire.Read(m.Note, func(c *wire.Coder) { n.code(c, len(r.outputs)) }); err != nil {
		return err
	} else if n.checksum != checksumOf(message) {
		return errors.New("a record batch is damaged")
	} else if r.readers[n.output] == nil {
		r.readers[n.output], err = record.NewReader(message, r.types[n.output])
		return err
	}
	batch, err := r.readers[n.output].Read(message)
	if err != nil {
		return err
	}
	out, from := &r.outputs[n.output], 0
	for _, s := range n.pieces {
		if s.rows < 0 || s.rows > batch.Rows-from {
			return errors.New("a record batch has fewer rows than its note says")
		}
		out.pieces, from = append(out.pieces, exec.Piece{Batch: batch.Slice(from, from+s.rows), Order: s.order}), from+s.rows
	}
	return nil
}
