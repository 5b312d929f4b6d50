package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

const (
	repairKeys      = 200 // in one push
	standbyPatience = 3 * time.Second
)

// repair mends the keys that were found to differ, compares them again, and returns those that are now equal.
func repair(ctx context.Context, src *source, table Table, comparison *compare.Comparison, findings []compare.Finding) (map[compare.Key]bool, error) {
	var keys []compare.Key
	mended := map[compare.Key]bool{}
	for _, f := range findings {
		if f.Kind != compare.Unsettled {
			keys, mended[f.Key] = append(keys, f.Key), true
		}
	}
	var rejected int64
	for some := range slices.Chunk(keys, repairKeys) {
		count, err := src.mend(ctx, src.committedRows, table, some)
		if rejected += count; err != nil {
			return nil, err
		}
	}
	if rejected > 0 {
		src.notes = append(src.notes, fmt.Sprintf("the table rejected %d of the repairs; GET /tables/%s/rejected says why", rejected, src.def.Name))
	}
	remaining, err := comparison.Recheck(ctx, keys)
	for _, f := range remaining {
		delete(mended, f.Key)
	}
	return mended, err
}

// committedRows is Rows once the commits that now wait for a synchronous standby have ended. A slot has sent those
// already, while queries still see the rows before them.
func (s *source) committedRows(ctx context.Context, keys []compare.Key) ([]compare.Row, error) {
	const waiting = "SELECT array_agg(backend_xid::text) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND datname = current_database()"
	held, err := s.pool.query(ctx, waiting)
	for began := time.Now(); err == nil && held[0][0] != nil; {
		if time.Since(began) > standbyPatience {
			return nil, errors.New("commits are waiting for a synchronous standby, so the source shows older rows than its log has")
		}
		time.Sleep(slotPause)
		held, err = s.pool.query(ctx, waiting+" AND backend_xid::text = ANY ($1::text[])", *held[0][0])
	}
	if err != nil {
		return nil, err
	}
	return s.Rows(ctx, keys)
}

// mend pushes the source's rows, or deletes, as events just after the position that the table had before they were read.
//
// Every change up to there was committed by then, so the rows include it, and it loses if it comes again. Every change
// that they do not include was committed later, and so wins whether it arrives before the push or after. The log's own
// end would not do: a change ranks by the last commit that its connector has seen, which may lie far before that.
func (p *plan) mend(ctx context.Context, read func(context.Context, []compare.Key) ([]compare.Row, error), table Table, keys []compare.Key) (rejected int64, err error) {
	reached, err := table.Reached(ctx)
	if err != nil {
		return 0, err
	} else if !reached.Known {
		return 0, errors.New("the table has had no message with a source position, so a repair could override newer changes")
	}
	rows, err := read(ctx, keys)
	if err != nil {
		return 0, err
	}
	var lines []byte
	for _, key := range keys {
		if at := slices.IndexFunc(rows, func(row compare.Row) bool { return row.Key == key }); at >= 0 {
			lines = p.appendEvent(lines, "u", "after", rows[at].Values, reached)
			continue
		}
		var values []*string
		for _, text := range textsOf(key) {
			values = append(values, &text)
		}
		lines = p.appendEvent(lines, "d", "before", values, reached)
	}
	return table.Push(ctx, lines)
}

// appendEvent writes a Debezium envelope with the first so many of the compared fields. Its schema names only bytes,
// which keeps the table's columnTypes from being applied to values that are decoded already.
func (p *plan) appendEvent(dst []byte, op, image string, values []*string, reached upsert.Position) []byte {
	pairs := p.pairs[:len(values)]
	binaries := slices.DeleteFunc(slices.Clone(pairs), func(c *pair) bool { return c.Type.Elem() != vector.Bytes })
	dst = fmt.Appendf(dst, `{"schema":{"type":"struct","fields":[{"field":%q,"type":"struct","fields":[%s]}]},"payload":{"op":%q,%[1]q:{`,
		image, list(binaries, bytesSchema), op)
	for i, c := range pairs {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendField(append(vector.AppendJSONString(dst, c.field), ':'), c.Type, values[i])
	}
	dst = fmt.Appendf(dst, `},"ts_ms":%d,"source":{"connector":"postgresql","name":"gamay-verify","ts_ms":%[1]d,"snapshot":"%t","sequence":"[\"%d\",\"%d\"]"}}}`,
		time.Now().UnixMilli(), reached.Phase == 0, reached.High, reached.Low+1)
	return append(dst, '\n')
}

func bytesSchema(c *pair) string {
	if c.Type.IsList() {
		return fmt.Sprintf(`{"field":%s,"type":"array","items":{"type":"bytes"}}`, vector.AppendJSONString(nil, c.field))
	}
	return fmt.Sprintf(`{"field":%s,"type":"bytes"}`, vector.AppendJSONString(nil, c.field))
}
