package ingest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
)

const (
	modelPartitions = 3
	modelKeys       = 12
)

// A database makes the records that Debezium would, for a table whose column body is stored out of line.
type database struct {
	*rand.Rand
	bodies  map[int]string
	touched map[int]int
	lsn     int
	log     [][]*kgo.Record // by change
}

func (d *database) record(id int, op, after string, headers ...kgo.RecordHeader) *kgo.Record {
	commit := d.lsn - d.lsn%3 // three changes make a transaction
	value := fmt.Sprintf(`{"op":%q,"after":%s,"source":{"connector":"postgresql","sequence":"[\"%d\",\"%d\"]","ts_ms":%[3]d}}`, op, after, commit, d.lsn)
	return &kgo.Record{Partition: int32(id % modelPartitions), Key: keyOf(id), Value: []byte(value), Headers: headers}
}

func keyOf(id int) []byte { return fmt.Appendf(nil, `{"id":%d}`, id) }

func (d *database) write(id int, op, body string, headers ...kgo.RecordHeader) *kgo.Record {
	d.touched[id] = d.lsn
	return d.record(id, op, fmt.Sprintf(`{"id":%d,"n":%d,"body":%q}`, id, d.lsn, body), headers...)
}

func (d *database) remove(id int, headers ...kgo.RecordHeader) []*kgo.Record {
	delete(d.bodies, id)
	r := d.record(id, "d", "null", headers...)
	return []*kgo.Record{r, {Partition: r.Partition, Key: r.Key, Headers: headers}}
}

func (d *database) change() []*kgo.Record {
	d.lsn++
	id, other, dice := d.IntN(modelKeys), d.IntN(modelKeys), d.IntN(100)
	switch body, exists := d.bodies[id]; {
	case dice == 0:
		clear(d.bodies)
		return []*kgo.Record{d.record(id, "t", "null")}
	case !exists || dice < 10:
		d.bodies[id] = fmt.Sprint("body", d.lsn)
		return []*kgo.Record{d.write(id, map[bool]string{false: "c", true: "u"}[exists], d.bodies[id])}
	case dice < 30:
		return d.remove(id)
	case d.bodies[other] == "":
		d.bodies[other] = body
		return append(d.remove(id, kgo.RecordHeader{Key: "__debezium.newkey", Value: keyOf(other)}),
			d.write(other, "c", schema.DefaultPlaceholder, kgo.RecordHeader{Key: "__debezium.oldkey", Value: keyOf(id)}))
	}
	return []*kgo.Record{d.write(id, "u", schema.DefaultPlaceholder)}
}

func (d *database) rows() (rows []string) {
	for id := range maps.Keys(d.bodies) {
		rows = append(rows, fmt.Sprintf("%d | %d | %s", id, d.touched[id], d.bodies[id]))
	}
	return rows
}

// send returns more changes as a connector might send them: it dies, with the last records of one partition unsent,
// and begins again from an earlier change.
func (d *database) send(changes int) (sent []*kgo.Record) {
	from := len(d.log)
	for range changes {
		d.log = append(d.log, d.change())
	}
	dies := from + d.IntN(changes)
	lostFrom, lostIn := max(from, dies-d.IntN(6)), d.Int32N(modelPartitions)
	for i := from; i < dies; i++ {
		for _, r := range d.log[i] {
			if i < lostFrom || r.Partition != lostIn {
				sent = append(sent, r)
			}
		}
	}
	sent = append(sent, slices.Concat(d.log[max(0, lostFrom-d.IntN(30)):]...)...)
	for i, r := range sent {
		sent[i] = &kgo.Record{Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: r.Headers}
	}
	return sent
}

func TestKeyChangesAndReplaysLeaveAnExactCopy(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			b := newBroker(t).create(modelPartitions)
			r := newRig(t, must(define("id:INT* n:INT body:STRING", nil, b.settings(nil))), Limits{})
			d := &database{Rand: rand.New(rand.NewPCG(seed, 1)), bodies: map[int]string{}, touched: map[int]int{}, lsn: 100}
			for range 3 {
				sent := d.send(60)
				// Each partition gets far ahead of the next, and the table restarts while they wait for each other.
				for _, partition := range d.Perm(modelPartitions) {
					b.produce(slices.DeleteFunc(slices.Clone(sent), func(r *kgo.Record) bool { return int(r.Partition) != partition }))
					if d.IntN(2) == 0 {
						r.close()
						r.open()
					}
				}
				r.want(d.rows()...)
			}
		})
	}
}
