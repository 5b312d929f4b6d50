package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const rowsSQL = `SELECT id, part, seq, amount, note FROM orders`

// A question is a query, and a way to tell from its answer which prefixes it read. Those must be no less than least.
type question struct {
	sql    string
	locate func(answer gamay.Answer, least prefixes) (prefixes, error)
}

// question returns the nth of an endless series, which goes through every way that a broker has to answer.
func (m *model) question(n int) question {
	switch n % 6 {
	case 0:
		return question{`SELECT ` + digestSQL + ` FROM orders o GROUP BY o.part`, m.locateDigests}
	case 2:
		return question{rowsSQL, m.locateRows}
	case 4: // a row drops out unless both sides read one snapshot
		return question{`SELECT ` + digestSQL + ` FROM orders o JOIN orders other ON o.id = other.id AND o.seq = other.seq GROUP BY o.part`, m.locateDigests}
	}
	id := int64(n * 7 / 2 % ((coldKeys + hotKeys) * partitions))
	return question{fmt.Sprint(rowsSQL, " WHERE id = ", id), func(answer gamay.Answer, least prefixes) (prefixes, error) {
		rows, err := m.rowsIn(answer)
		if err != nil || len(rows) > 1 {
			return least, errors.Join(err, fmt.Errorf("the key has %d rows", len(rows)))
		}
		var found *row
		if len(rows) == 1 {
			found = &rows[0]
		}
		least[id%partitions], err = m.prefixHolding(id, found, least[id%partitions])
		return least, err
	}}
}

func (m *model) locateDigests(answer gamay.Answer, least prefixes) (prefixes, error) {
	digests := map[int64]digest{}
	for _, cells := range answer.Rows {
		n, err := numbers(cells)
		if err != nil {
			return least, err
		}
		digests[n[0]] = digest{n[1], n[2], n[3], n[4]}
	}
	if len(digests) != len(answer.Rows) {
		return least, errors.New("a group is there twice")
	}
	return m.locate(digests, least)
}

func (m *model) locateRows(answer gamay.Answer, least prefixes) (prefixes, error) {
	rows, err := m.rowsIn(answer)
	if err != nil {
		return least, err
	}
	digests := map[int64]digest{}
	for _, r := range rows {
		d := digests[r.part]
		d.add(r, 1)
		digests[r.part] = d
	}
	return m.locate(digests, least)
}

func (m *model) locate(digests map[int64]digest, least prefixes) (read prefixes, err error) {
	for part := range int64(partitions) {
		if d, present := digests[part]; present {
			if read[part], err = m.prefixWith(part, d); err != nil {
				return read, err
			}
		}
		if read[part] < least[part] {
			return read, fmt.Errorf("it has %d events of partition %d, after an answer that had %d", read[part], part, least[part])
		}
	}
	return read, nil
}

// rowsIn reads an answer to rowsSQL, and checks each row.
func (m *model) rowsIn(answer gamay.Answer) (rows []row, err error) {
	for _, cells := range answer.Rows {
		n, err := numbers(cells[:4])
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{n[0], n[1], n[2], n[3]})
		if err := m.checkRow(rows[len(rows)-1], strings.Trim(string(cells[4]), `"`)); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func numbers(cells []json.RawMessage) ([]int64, error) {
	whole := make([]int64, len(cells))
	for i, cell := range cells {
		var x float64 // a sum may be a DOUBLE, and these are small enough for one
		if err := json.Unmarshal(cell, &x); err != nil {
			return nil, err
		}
		whole[i] = int64(x)
	}
	return whole, nil
}

func TestTheModelTellsWrongAnswersFromRightOnes(t *testing.T) {
	m := newModel()
	grow := func(events int) (rows []row) {
		for i := range events {
			m.next(i % partitions)
		}
		return append(m.rowsOf(0), m.rowsOf(1)...)
	}
	answer := func(rows ...row) (a gamay.Answer) {
		for _, r := range rows {
			var cells []json.RawMessage
			must(t, json.Unmarshal(fmt.Appendf(nil, "[%d, %d, %d, %d, %q]", r.id, r.part, r.seq, r.amount, r.note()), &cells))
			a.Rows = append(a.Rows, cells)
		}
		return a
	}
	old := grow(2000)
	for range 50 {
		if read, err := m.locateRows(answer(grow(partitions)...), prefixes{}); err != nil || read != m.ends() {
			t.Fatalf("a right answer is taken for %v of %v: %v", read, m.ends(), err)
		}
	}
	right, altered := grow(0), grow(0)
	altered[0].amount++
	for what, rows := range map[string][]row{
		"an old one": old, "half a table": m.rowsOf(0), "a lost row": right[1:], "a row twice": append(right[:1:1], right...), "a wrong value": altered,
	} {
		if _, err := m.locateRows(answer(rows...), m.ends()); err == nil {
			t.Errorf("%s passes", what)
		}
	}
	if _, err := m.prefixHolding(right[0].id, nil, coldKeys); err == nil {
		t.Error("a lookup that misses a live key passes")
	}
}
