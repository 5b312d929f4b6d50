package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/turn"
)

const (
	batchBytes, batchesAhead = 256 << 10, 4
	// reportEvery also paces the keepalives that a report asks for, which tell how far an idle slot has been read.
	reportEvery = time.Second
	// longestSilence allows for a sender that is busy with a large transaction of other tables.
	longestSilence = 2 * time.Minute
	// slotPatience is how long a slot may stay in use after its connection has closed.
	slotPatience = 5 * time.Second

	objectInUse = "55006"
)

var postgresEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// A slotReader turns a slot into an ordered run of events. It knows nothing of tables.
type slotReader struct {
	conn    *pg.Conn
	batches chan []event // closed when reading ends
	err     error        // why; set before that

	received, confirmed atomic.Uint64
	report              chan struct{}
	stop                context.CancelFunc
	reporter, reader    sync.WaitGroup
}

// readSlot starts at the first commit from a place on. Protocol 1 sends only whole transactions, once they have
// committed, so PostgreSQL keeps the large ones and nothing here has to be taken back.
func readSlot(ctx context.Context, address pg.Address, slot, publication string, from uint64) (*slotReader, error) {
	r := &slotReader{batches: make(chan []event, batchesAhead), report: make(chan struct{}, 1)}
	options := pglogrepl.StartReplicationOptions{
		Mode: pglogrepl.LogicalReplication, PluginArgs: []string{"proto_version '1'", "publication_names " + pg.Literal(pg.Quote(publication))},
	}
	err := whileInUse(ctx, func() (err error) {
		if r.conn, err = address.ConnectForReplication(ctx); err != nil {
			return err
		}
		if err = pglogrepl.StartReplication(ctx, r.conn.PgConn, slot, pglogrepl.LSN(from), options); err != nil {
			r.conn.Close()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read slot %s: %w", slot, err)
	}
	ctx, r.stop = context.WithCancel(ctx)
	r.reporter.Go(func() { r.keepReporting(ctx) })
	r.reader.Go(func() {
		defer close(r.batches)
		r.err = fmt.Errorf("read slot %s: %w", slot, r.read(ctx))
	})
	return r, nil
}

// whileInUse tries again for a while, since PostgreSQL lets go of a slot a moment after its reader has.
func whileInUse(ctx context.Context, try func() error) error {
	for began, wait := time.Now(), 10*time.Millisecond; ; wait *= 2 {
		err := try()
		if !pg.HasCode(err, objectInUse) || time.Since(began) > slotPatience {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

// confirm lets PostgreSQL discard its log before a place.
func (r *slotReader) confirm(lsn uint64) {
	if lsn > r.confirmed.Load() {
		r.confirmed.Store(lsn)
		turn.Nudge(r.report)
	}
}

// close sends what was last confirmed.
func (r *slotReader) close() {
	r.stop()
	_ = r.conn.Conn().SetWriteDeadline(time.Now().Add(time.Second)) // a socket that is closed blocks nobody
	r.reporter.Wait()
	_ = r.conn.Conn().Close()
	r.reader.Wait()
	r.conn.Close()
}

// keepReporting is a goroutine of its own, so that PostgreSQL hears from it however long the tables take.
func (r *slotReader) keepReporting(ctx context.Context) {
	tick := time.NewTicker(reportEvery)
	defer tick.Stop()
	for last := false; !last; {
		ask := false
		select {
		case <-tick.C:
			ask = true
		case <-r.report:
		case <-ctx.Done():
			last = true
		}
		if r.sendReport(ask) != nil {
			return // the reader meets the same fault
		}
	}
}

// sendReport is written out because pglogrepl would confirm all that was received in place of a 0. A 0 moves nothing,
// and does not keep PostgreSQL from shutting down.
func (r *slotReader) sendReport(askForKeepalive bool) error {
	confirmed, frame := r.confirmed.Load(), []byte{pglogrepl.StandbyStatusUpdateByteID}
	for _, number := range []uint64{max(confirmed, r.received.Load()), confirmed, confirmed, uint64(time.Since(postgresEpoch).Microseconds())} {
		frame = binary.BigEndian.AppendUint64(frame, number)
	}
	if frame = append(frame, 0); askForKeepalive {
		frame[len(frame)-1] = 1
	}
	message, err := (&pgproto3.CopyData{Data: frame}).Encode(nil)
	if err == nil {
		_, err = r.conn.Conn().Write(message)
	}
	return err
}

// read hands a batch over whenever it would have to wait for more.
func (r *slotReader) read(ctx context.Context) (err error) {
	defer bug.Contain(&err)
	frontend := r.conn.Frontend()
	for {
		if err := r.conn.Conn().SetReadDeadline(time.Now().Add(longestSilence)); err != nil {
			return err
		}
		var batch []event
		for size := 0; size == 0 || size < batchBytes && frontend.ReadBufferLen() > 0; {
			message, err := frontend.Receive()
			if err != nil {
				return err
			}
			switch m := message.(type) {
			case *pgproto3.ErrorResponse:
				return pgconn.ErrorResponseToPgError(m)
			case *pgproto3.CopyDone, *pgproto3.CommandComplete:
				return errors.New("PostgreSQL is shutting down")
			case *pgproto3.CopyData:
				e, err := r.parse(m.Data)
				if err != nil {
					return err
				}
				batch, size = append(batch, e), size+len(m.Data)
			}
		}
		select {
		case r.batches <- batch:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *slotReader) parse(frame []byte) (e event, err error) {
	if frame[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(frame[1:])
		if r.received.Store(uint64(keepalive.ServerWALEnd)); keepalive.ReplyRequested {
			turn.Nudge(r.report)
		}
		return event{reached: uint64(keepalive.ServerWALEnd)}, err
	}
	data, err := pglogrepl.ParseXLogData(frame[1:])
	if err == nil {
		e.message, err = pglogrepl.Parse(bytes.Clone(data.WALData))
	}
	return e, err
}

// A slotState is a row of pg_replication_slots.
type slotState struct {
	Confirmed, Restart uint64
	Lost               bool
}

// describeSlot returns nil if the database has no such slot.
func describeSlot(ctx context.Context, conn *pg.Conn, slot string) (*slotState, error) {
	rows, err := pg.Select[*slotState](ctx, conn, `
		SELECT confirmed_flush_lsn - '0/0' AS confirmed, restart_lsn - '0/0' AS restart,
			wal_status = 'lost' OR to_jsonb(s)->>'invalidation_reason' IS NOT NULL AS lost
		FROM pg_replication_slots s WHERE slot_name = $1 AND database = current_database()`, slot)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// dropStatement succeeds if the slot is gone already.
func dropStatement(slot string) string {
	return "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database() AND slot_name = " + pg.Literal(slot)
}

func dropSlot(ctx context.Context, conn *pg.Conn, slot string) error {
	return whileInUse(ctx, func() error { return conn.Run(ctx, dropStatement(slot)) })
}
