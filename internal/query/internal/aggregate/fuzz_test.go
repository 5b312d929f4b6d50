package aggregate

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query/internal/record"
	"github.com/gamay-db/gamay/internal/vector"
)

// A state travels behind a checksum, from a member that is trusted, so one that makes no sense may fail its query.
// But its columns must stay within their message, and merging it must end. Unchanged, it gives the same result.
func FuzzState(f *testing.F) {
	functions := slices.DeleteFunc(slices.Clone(All()), func(f *Function) bool { return f.Refusal != "" })
	for i := range functions {
		f.Add(uint8(i), uint64(i), uint16(0), []byte{})
		f.Add(uint8(i), uint64(i), uint16(12), []byte{0xFF})
	}
	f.Fuzz(func(t *testing.T, which uint8, seed uint64, at uint16, patch []byte) {
		r, function := rand.New(rand.NewPCG(seed, 9)), functions[int(which)%len(functions)]
		call, err := randomSpec(r, function).Resolve()
		for err != nil {
			call, err = randomSpec(r, function).Resolve()
		}
		in := randomInput(r, call, 60)
		sender := in.merged(t, r, call, sequence(len(in.owners)), 0)
		state, err := sender.State()
		if err != nil {
			return // a sum that overflows
		}
		batch := vector.NewBatch(call.StateTypes)
		batch.AppendAll(&vector.Batch{Rows: in.groups, Columns: state})
		messages, err := record.NewWriter(call.StateTypes).Write(batch)
		if err != nil {
			t.Fatal(err)
		}
		body := messages[1].Body
		sent := bytes.Clone(body)
		copy(body[int(at)%(len(body)+1):], patch)
		reader, err := record.NewReader(messages[0], call.StateTypes)
		if err != nil {
			t.Fatal(err)
		}
		if batch, err = reader.Read(messages[1]); err != nil {
			return
		}
		for _, column := range batch.Columns {
			for v := column; v != nil; v = v.Elems {
				if !slices.IsSorted(v.Offsets) {
					t.Fatalf("%+v: the offsets %v were let through", call.Spec, v.Offsets)
				}
			}
		}
		receiver := call.New()
		receiver.Grow(in.groups)
		merge := func() { receiver.Merge(in.rows(sequence(in.groups)), batch.Columns) }
		if !bytes.Equal(body, sent) {
			_ = bug.Guard(func() error {
				merge()
				_, err := receiver.Finish(t.Context())
				return err
			})
		} else if merge(); outcome(t, call, receiver) != outcome(t, call, sender) {
			t.Fatalf("%+v:\nsent     %.600s\nreceived %.600s", call.Spec, outcome(t, call, sender), outcome(t, call, receiver))
		}
	})
}
