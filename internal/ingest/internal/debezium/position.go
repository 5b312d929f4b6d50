package debezium

import (
	"bytes"
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/upsert"
)

type positionSlots struct {
	snapshot, millis, name       jsonpath.Slot
	sequence, lsn                jsonpath.Slot // PostgreSQL
	file, pos, row               jsonpath.Slot // MySQL and MariaDB
	commitLSN, changeLSN, serial jsonpath.Slot // SQL Server
	commitSCN, scn               jsonpath.Slot // Oracle
}

func newPositionSlots(t *jsonpath.Trie, source jsonpath.Slot, prefix string) positionSlots {
	member := func(name string) jsonpath.Slot { return t.Member(source, prefix+name) }
	return positionSlots{
		snapshot: member("snapshot"), millis: member("ts_ms"), name: member("name"),
		sequence: member("sequence"), lsn: member("lsn"),
		file: member("file"), pos: member("pos"), row: member("row"),
		commitLSN: member("commit_lsn"), changeLSN: member("change_lsn"), serial: member("event_serial_no"),
		commitSCN: member("commit_scn"), scn: member("scn"),
	}
}

// Position returns the message's place in the source's log. Positions are stored, so their packing never changes:
//
//	              High                                 Low
//	PostgreSQL    first number of sequence, or 0       second number of sequence, or lsn
//	MySQL         number of the file                   pos << 24 | row
//	SQL Server    the first two groups of commit_lsn   its third << 48 | distance back to change_lsn, inverted
//	Oracle        commit_scn, or scn                   scn
//
// Changes that the packing cannot tell apart compare as equal, and then the later arrival wins.
func (r *Reader) Position() upsert.Position {
	if r.Shape&Envelope != 0 {
		return r.positionAt(&r.body.position)
	}
	if p := r.positionAt(&r.body.flatPositions[0]); p.Known {
		return p
	}
	return r.positionAt(&r.body.flatPositions[1])
}

// ChangedAt returns when the database made the change, in epoch milliseconds, which a replay leaves as it was.
// It is 0 if the message does not say.
func (r *Reader) ChangedAt() int64 {
	at := &r.body.position
	if r.Shape&Envelope == 0 {
		at = &r.body.flatPositions[1] // __ts_ms is the connector's clock
	}
	millis, _ := lastNumber(r.Value(at.millis))
	return int64(millis)
}

// IsSequenced reports whether the message is of a stream in which every change, deletes too, has a position that
// rises in the order of sending. That is PostgreSQL's sequence, unless flattening has made tombstones of deletes.
func (r *Reader) IsSequenced() bool {
	b := r.body
	if r.Shape&Envelope != 0 {
		return jsonpath.IsString(r.Value(b.position.sequence))
	}
	return r.Has(b.flatDeleted) && (jsonpath.IsString(r.Value(b.flatPositions[0].sequence)) || jsonpath.IsString(r.Value(b.flatPositions[1].sequence)))
}

// Sender returns the raw name of the connector that sent the message, or nil if it does not say.
func (r *Reader) Sender() []byte {
	if r.Shape&Envelope != 0 {
		return r.Value(r.body.position.name)
	}
	if name := r.Value(r.body.flatPositions[1].name); name != nil {
		return name
	}
	return r.Value(r.body.flatPositions[0].name)
}

// IsSnapshotRead reports whether the message's op is r.
func (r *Reader) IsSnapshotRead() bool {
	op := r.body.op
	if r.Shape&Envelope == 0 {
		op = r.body.flatOp
	}
	return string(r.Value(op)) == `"r"`
}

func (r *Reader) positionAt(at *positionSlots) (p upsert.Position) {
	if p.High, p.Low, p.Known = parseSequence(r.Value(at.sequence)); !p.Known {
		p.High, p.Low, p.Known = r.otherPosition(at)
	}
	if !p.Known {
		return upsert.Position{}
	}
	switch string(r.Value(at.snapshot)) {
	case "", "null", "false", `"false"`, `"incremental"`:
		p.Phase = 1
	}
	return p
}

func (r *Reader) otherPosition(at *positionSlots) (high, low uint64, known bool) {
	if lsn, ok := lastNumber(r.Value(at.lsn)); ok {
		return 0, lsn, true
	}
	if file, ok := lastNumber(r.Value(at.file)); ok {
		pos, ok := lastNumber(r.Value(at.pos))
		row, _ := lastNumber(r.Value(at.row))
		return file, min(pos, 1<<40-1)<<24 | min(row, 1<<24-1), ok
	}
	if commit, slot, ok := parseServerLSN(r.Value(at.commitLSN)); ok {
		const most = 1<<48 - 1
		if change, changeSlot, ok := parseServerLSN(r.Value(at.changeLSN)); ok && commit-change < 1<<30 {
			// A key change is a delete and an insert at one LSN, which the serial number orders.
			serial, _ := lastNumber(r.Value(at.serial))
			low = most - ((commit-change)<<18 | (math.MaxUint16-changeSlot)<<2 | (3 - min(serial, 3)))
		}
		return commit, slot<<48 | low, true
	}
	scn, ok := lastNumber(r.Value(at.scn))
	if commit, ok := lastNumber(r.Value(at.commitSCN)); ok {
		return commit, scn, true
	}
	return scn, scn, ok
}

// parseSequence reads a string that holds JSON: "[\"900\",\"1040\"]", where either number can be null.
func parseSequence(raw []byte) (high, low uint64, known bool) {
	first, second, found := bytes.Cut(raw, []byte(","))
	if !found {
		return 0, 0, false
	}
	high, hasHigh := lastNumber(first)
	low, hasLow := lastNumber(second)
	return high, low, hasHigh || hasLow
}

// lastNumber reads the last run of digits in text, which suits 1040, "1040" and "mysql-bin.001040" alike.
func lastNumber(text []byte) (n uint64, found bool) {
	i := len(text) - 1
	for i >= 0 && text[i]-'0' > 9 {
		i--
	}
	weight := uint64(1)
	if i >= 7 { // times and log positions are long
		if n, found = jsonpath.EightDigits(text[i-7:]); found {
			i, weight = i-8, 1e8
		}
	}
	for ; i >= 0 && text[i]-'0' <= 9; i, weight = i-1, weight*10 {
		n, found = n+uint64(text[i]-'0')*weight, true
	}
	return n, found
}

// parseServerLSN reads SQL Server's "00000027:00000758:0005".
func parseServerLSN(raw []byte) (block, slot uint64, ok bool) {
	if len(raw) != len(`"00000027:00000758:0005"`) {
		return 0, 0, false
	}
	file, errFile := strconv.ParseUint(string(raw[1:9]), 16, 32)
	block, errBlock := strconv.ParseUint(string(raw[10:18]), 16, 32)
	slot, errSlot := strconv.ParseUint(string(raw[19:23]), 16, 16)
	return file<<32 | block, slot, errFile == nil && errBlock == nil && errSlot == nil
}
