package verify

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/pg"
)

// A connector is whatever reads PostgreSQL's log into Kafka. All that shows of it is its slot. Unless that is named, any
// logical slot of the database may be it.
type connector struct {
	pool *pool
	slot string

	mu    sync.Mutex
	slots []slot // at the latest look
}

type slot struct {
	Name   string
	Active bool
	Hidden bool // this role may not see how far it has sent
	Passed bool // it has sent the log up to a mark
}

const slotsQuery = `
SELECT slot_name AS name, active, active AND sent_lsn IS NULL AS hidden, coalesce(greatest(sent_lsn, confirmed_flush_lsn) >= $1::pg_lsn, false) AS passed
FROM pg_replication_slots LEFT JOIN pg_stat_replication ON pid = active_pid
WHERE slot_type = 'logical' AND database = current_database() AND $2::text IN ('', slot_name::text) ORDER BY 1`

const slotLooks, slotPause = 10, 50 * time.Millisecond

// catchUp waits a moment for the slots to send what the log has now, and reports false if one is known not to have.
// An idle slot that nobody has named is most likely an abandoned one, and holds nothing up.
func (c *connector) catchUp(ctx context.Context) (bool, error) {
	mark, err := c.pool.query(ctx, "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END")
	for look := 1; err == nil; look++ {
		var slots []slot
		if slots, err = c.look(ctx, *mark[0][0]); err != nil {
			break
		}
		caughtUp := true
		for _, s := range slots {
			caughtUp = caughtUp && !c.holdsUp(s)
		}
		if caughtUp || look == slotLooks {
			return caughtUp, nil
		}
		time.Sleep(slotPause)
	}
	return false, err
}

func (c *connector) holdsUp(s slot) bool { return !s.Passed && !s.Hidden && (s.Active || c.slot != "") }

func (c *connector) look(ctx context.Context, mark string) (slots []slot, err error) {
	err = c.pool.use(ctx, func(conn *pg.Conn) (err error) {
		slots, err = pg.Select[slot](ctx, conn, slotsQuery, mark, c.slot)
		return err
	})
	if err == nil && c.slot != "" && len(slots) == 0 {
		err = fmt.Errorf("the source's database has no logical slot named %s", c.slot)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots = slots
	return slots, err
}

// doubts returns what the slots say about findings that may be changes on their way. c may be nil.
func (c *connector) doubts(found bool) (notes []string) {
	if c == nil || !found {
		return nil
	}
	for _, s := range c.slots {
		switch {
		case s.Passed:
		case s.Hidden:
			notes = append(notes, fmt.Sprintf("this role cannot see whether slot %s is behind; grant it pg_read_all_stats", s.Name))
		case s.Active:
			notes = append(notes, fmt.Sprintf("slot %s is behind; if it is not this table's, name the right one with --slot", s.Name))
		default:
			notes = append(notes, fmt.Sprintf("nothing reads slot %s; if it is this table's, its connector has changes yet to send", s.Name))
		}
	}
	return notes
}
