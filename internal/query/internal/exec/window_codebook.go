package exec

import (
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// fewTexts is the size of a dictionary that is worth translating whole.
	fewTexts = 1 << 12
	// mostSharedTexts is the size of a dictionary that operators above are still glad to get.
	mostSharedTexts = 1 << 16
)

// A codebook lets texts that repeat, such as a status, travel through a window as numbers, and leave it as one
// dictionary. That serves columns which are only carried along or partitioned by. The first batch decides which.
type codebook struct {
	decided sync.Once
	types   []vector.Type // as the columns travel
	needed  []bool        // as text

	mutex  sync.Mutex
	texts  []*group.Values // nil for a column that travels as it is
	charge *memory.Charge
}

// newCodebook returns a codebook that changes types, which are those of the window's input, once it has seen a batch.
func newCodebook(n *plan.Window, types []vector.Type, charge *memory.Charge) *codebook {
	c := &codebook{types: types, needed: make([]bool, len(types)), texts: make([]*group.Values, len(types)), charge: charge}
	for _, key := range n.OrderBy {
		c.needed[key.Column] = true
	}
	for _, call := range n.Calls {
		for _, arg := range call.Args {
			c.needed[arg] = true
		}
	}
	return c
}

func (c *codebook) decide(first *vector.Batch) {
	for i, v := range first.Columns {
		if !c.needed[i] && v.Type.Class() == vector.TextClass && v.Dict != nil && v.Dict.Len() <= fewTexts {
			c.texts[i], c.types[i] = group.NewValues(c.types[i]), vector.Long
		}
	}
}

func (c *codebook) number(column int, v *vector.Vector, ids []uint32) ([]uint32, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	ids, before := vector.Resize(ids, v.Len()), c.texts[column].Size()
	c.texts[column].Number(v, ids)
	return ids, c.charge.Add(c.texts[column].Size() - before)
}

// A translation is one goroutine's buffers for one column.
type translation struct {
	dict         *vector.Vector // that entries is for
	entries, ids []uint32
	out          vector.Vector
}

// encoding returns a sink that passes on numbers for texts.
func (c *codebook) encoding(to sink) sink {
	columns := make([]translation, len(c.types))
	var out vector.Batch
	return func(in Piece) error {
		c.decided.Do(func() { c.decide(in.Batch) })
		out.Rows, out.Columns = in.Rows, append(out.Columns[:0], in.Columns...)
		for i, texts := range c.texts {
			if texts == nil {
				continue
			}
			if err := c.encode(i, in.Columns[i], &columns[i]); err != nil {
				return err
			}
			out.Columns[i] = &columns[i].out
		}
		return to(Piece{&out, in.Order})
	}
}

func (c *codebook) encode(column int, v *vector.Vector, t *translation) (err error) {
	if v.Dict == nil || v.Dict.Len() > fewTexts {
		t.ids, err = c.number(column, v, t.ids)
	} else {
		if t.dict != v.Dict {
			t.dict = v.Dict
			t.entries, err = c.number(column, v.Dict, t.entries)
		}
		t.ids = vector.Gather(t.ids[:0], t.entries, v.Codes)
	}
	t.out = vector.Vector{Type: vector.Long, Ints: vector.Resize(t.out.Ints, len(t.ids))}
	for i, id := range t.ids {
		t.out.Ints[i] = int64(id)
	}
	return err
}

// decoding returns an opener whose sinks turn the numbers back into texts. All encoding must have ended.
func (c *codebook) decoding(open opener) opener {
	dicts := make([]*vector.Vector, len(c.texts))
	for i, texts := range c.texts {
		if texts != nil {
			dicts[i] = texts.Vector()
		}
	}
	return func() sink {
		to, columns := open(), make([]translation, len(dicts))
		return func(in Piece) error {
			out := &vector.Batch{Rows: in.Rows, Columns: slices.Clone(in.Columns)}
			for i, dict := range dicts {
				if dict != nil {
					out.Columns[i] = columns[i].decode(in.Columns[i].Ints, dict)
				}
			}
			return to(Piece{out, in.Order})
		}
	}
}

func (t *translation) decode(numbers []int64, dict *vector.Vector) *vector.Vector {
	t.ids = vector.Resize(t.ids, len(numbers))
	for i, number := range numbers {
		t.ids[i] = uint32(number)
	}
	coded := &vector.Vector{Type: dict.Type, Codes: t.ids, Dict: dict}
	if dict.Len() > mostSharedTexts {
		return coded.Flat(&t.out)
	}
	return coded
}
