package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
)

// dissolvePatience bounds how long other changes wait for PostgreSQL to drop a slot.
const dissolvePatience = 15 * time.Second

// Mirrors are the mirrors of one data folder. A mirror halts when a table joins or leaves it, and goes on at Settle.
// So it never runs with some of its tables in the middle of a change.
type Mirrors struct {
	log *slog.Logger

	mu     sync.Mutex
	byName map[string]*mirror
}

// NewMirrors returns an empty set, which holds nothing open once its members have left.
func NewMirrors(log *slog.Logger) *Mirrors { return &Mirrors{log: log, byName: map[string]*mirror{}} }

// Join adds a table to the mirror that its definition names.
func (all *Mirrors) Join(table Table) (*Member, error) {
	if _, err := originOf(table.Store.Cursors()); err != nil {
		return nil, err
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	t := &Member{Table: table, config: *table.Store.Definition().Postgres}
	t.life, t.end = context.WithCancel(context.Background())
	if t.mirror = all.byName[t.config.Mirror]; t.mirror == nil {
		t.mirror = newMirror(all, t.config.Mirror)
		all.byName[t.config.Mirror] = t.mirror
	}
	t.mirror.halt()
	if t.Store.Cut().Group == "" {
		t.showStored()
	}
	t.mirror.setMembers(append(slices.Clone(t.mirror.members), t))
	return t, nil
}

// Leave returns once nothing more is applied to the table.
func (t *Member) Leave() {
	m := t.mirror
	t.end()
	m.all.mu.Lock()
	defer m.all.mu.Unlock()
	m.halt()
	m.cancelJob(t)
	t.asking.Wait()
	m.setMembers(slices.DeleteFunc(slices.Clone(m.members), func(other *Member) bool { return other == t }))
}

// Halt stops every stream until Settle, between two transactions unless that takes long.
func (all *Mirrors) Halt() {
	all.mu.Lock()
	defer all.mu.Unlock()
	var halting sync.WaitGroup
	for _, m := range all.byName {
		halting.Go(m.halt)
	}
	halting.Wait()
}

// Settle lets the mirrors go on. owner tells this data folder's slots from those of others, such as the one that a
// backup came from. unavailable has, by mirror, a table that has not joined, and for which the slot must wait.
func (all *Mirrors) Settle(owner string, unavailable map[string]string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for name, m := range all.byName {
		if len(m.members) == 0 {
			delete(all.byName, name)
			continue
		}
		m.mu.Lock()
		m.slot, m.unavailable = slotName(name, owner), unavailable[name]
		m.mu.Unlock()
		m.resume()
	}
}

func slotName(mirror, owner string) string { return "gamay_" + mirror + "_" + owner }

// Dissolve drops the slot of a mirror whose last table is about to go, and its publication if that is its own.
func (all *Mirrors) Dissolve(ctx context.Context, owner string, config *schema.Postgres) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if m := all.byName[config.Mirror]; m != nil {
		m.halt()
		m.cancelJob(m.members...)
	}
	ctx, cancel := context.WithTimeout(ctx, dissolvePatience)
	defer cancel()
	s := sourceOf(config, slotName(config.Mirror, owner))
	remedy, dropPublication := dropStatement(s.slot), "DROP PUBLICATION IF EXISTS "+pg.Quote(s.publication)
	conn, err := s.address.Connect(ctx)
	if err == nil {
		defer conn.Close()
		err = dropSlot(ctx, conn, s.slot)
	}
	if s.ownsPublication() {
		if remedy += "; " + dropPublication; err == nil {
			err = conn.Run(ctx, dropPublication)
		}
	}
	if err != nil {
		return fmt.Errorf("slot %s may still make PostgreSQL keep its log: %w. Run there: %s", s.slot, err, remedy)
	}
	all.log.Info("dropped a mirror's slot", "mirror", config.Mirror, "slot", s.slot)
	return nil
}

// A source is where a mirror reads.
type source struct {
	address           pg.Address
	slot, publication string
}

func sourceOf(config *schema.Postgres, slot string) source {
	s := source{pg.Address{URL: config.URL, Password: config.Password}, slot, config.Publication}
	if s.publication == "" {
		s.publication = slot
	}
	return s
}

func (s source) ownsPublication() bool { return s.publication == s.slot }

// SameSource reports whether two tables can be of one mirror.
func SameSource(a, b *schema.Postgres) bool { return sourceOf(a, "") == sourceOf(b, "") }
