package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/turn"
)

// snapshotRetry is how long a table waits after its snapshot has failed.
const snapshotRetry = 3 * time.Second

// A job takes one snapshot for some members. It outlasts the mirror's halts, unless one of them leaves.
type job struct {
	*mirror
	source  source
	members []*Member
	cancel  context.CancelFunc
	done    chan struct{}
}

// startJob makes the mirror's slot if it is the first, and else a temporary one.
func (m *mirror) startJob(source source, members []*Member, first bool) {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{mirror: m, source: source, members: members, cancel: cancel, done: make(chan struct{})}
	m.update(func() { m.job = j })
	go func() {
		defer close(j.done)
		defer cancel()
		refused := map[*Member]error{}
		err := j.run(ctx, first, refused)
		for _, t := range members {
			if t.pieces.Store(0); t.Store.Cut().At == 0 && ctx.Err() == nil {
				j.fail(t, cmp.Or(refused[t], err))
			}
		}
		m.update(func() { m.job = nil })
		turn.Nudge(m.wake)
	}()
}

func (j *job) fail(t *Member, cause error) {
	j.note(&t.problem, fmt.Errorf("cannot take a snapshot: %w", cause))
	j.update(func() { t.retryAt = time.Now().Add(snapshotRetry) })
}

// cancelJob returns once no snapshot is being taken for any of the members.
func (m *mirror) cancelJob(members ...*Member) {
	m.mu.Lock()
	j, affected := m.job, slices.ContainsFunc(members, m.isCopyingLocked)
	m.mu.Unlock()
	if affected {
		j.cancel()
		<-j.done
	}
}

// run goes on without the members that it refuses.
func (j *job) run(ctx context.Context, first bool, refused map[*Member]error) (err error) {
	defer bug.Contain(&err)
	conn, err := j.source.address.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	members, err := j.prepare(ctx, conn, refused)
	if err != nil || len(members) == 0 {
		return err
	}
	exporter, err := j.source.address.ConnectForReplication(ctx)
	if err != nil {
		return err
	}
	defer exporter.Close()
	name := j.source.slot
	if !first {
		name = fmt.Sprintf("%s_%d", name, exporter.PID())
	}
	slot, err := pglogrepl.CreateReplicationSlot(ctx, exporter.PgConn, name, "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: !first, SnapshotAction: "EXPORT_SNAPSHOT", Mode: pglogrepl.LogicalReplication})
	if err != nil {
		return fmt.Errorf("create slot %s: %w", name, err)
	}
	at, err := pglogrepl.ParseLSN(slot.ConsistentPoint)
	if err != nil {
		return err
	}
	for _, t := range members {
		j.note(&t.problem, nil)
	}
	s := &snapshot{job: j, name: slot.SnapshotName, at: uint64(at), began: time.Now()}
	return s.take(ctx, members, conn, exporter.Close)
}

// prepare returns the members that can be copied, once they are published. A slot waits for the transactions that are
// open when it is made, so every change after its snapshot is sent.
func (j *job) prepare(ctx context.Context, conn *pg.Conn, refused map[*Member]error) (members []*Member, err error) {
	server, err := conn.Server(ctx)
	if err != nil {
		return nil, err
	}
	if err := server.Check(); err != nil {
		return nil, err
	}
	seen, err := takeSurvey(ctx, conn, j.source, j.members)
	if err != nil {
		return nil, err
	}
	for _, t := range j.members {
		source := seen.tables[t.source()]
		if source == nil {
			refused[t] = fmt.Errorf("database %s has no table %s", server.Database, t.source())
		} else if refused[t] = cmp.Or(source.Check(server.Role), checkKey(t.Store.Definition(), source)); refused[t] == nil {
			refused[t] = j.publish(ctx, conn, server, &seen, source)
		}
		if refused[t] == nil {
			members = append(members, t)
		}
	}
	return members, nil
}

func (j *job) publish(ctx context.Context, conn *pg.Conn, server pg.Server, seen *survey, t *pg.Table) (err error) {
	name := j.source.publication
	if j.source.ownsPublication() && seen.publication.Find(t.OID).OID == 0 {
		statement := "ALTER PUBLICATION " + pg.Quote(name) + " ADD TABLE " + t.From()
		if seen.publication == nil {
			statement = "CREATE PUBLICATION " + pg.Quote(name) + " FOR TABLE " + t.From() + " WITH (publish_via_partition_root = true)"
		}
		if err = server.CheckPublish(t); err == nil {
			err = conn.Run(ctx, "SET LOCAL lock_timeout = "+lockPatience+"; "+statement)
		}
		if err == nil {
			seen.publication, err = conn.Publication(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	if seen.publication == nil {
		return fmt.Errorf("there is no publication %s; run CREATE PUBLICATION %s FOR TABLE %s WITH (publish_via_partition_root = true)", name, pg.Quote(name), t.From())
	}
	return seen.publication.Check(t)
}
