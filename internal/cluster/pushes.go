package cluster

import (
	"context"
	"fmt"
	"io"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

// A member without --kafka cannot see pushed rows: its replicas would lack them, and its rebuilds would not know that
// they lose them. So there are no pushes until every member has the flag, and from then on none can join without it.

// blindToPushes returns a server, or another member that is running, which has no Kafka for pushes.
func blindToPushes(v *registry.View) (member state.Member, found bool) {
	for id, member := range v.Members {
		if !member.Pushes && (member.Is(state.Server) || v.IsPresent(id)) {
			return member, true
		}
	}
	return member, false
}

func checkMayJoinWithoutPushes(v *registry.View) error {
	if _, found := blindToPushes(v); found {
		return nil
	}
	for _, member := range v.Members {
		if member.Pushes {
			return fmt.Errorf("the cluster takes pushes, and without --kafka this member would miss their rows; give it the --kafka that %v has", member)
		}
	}
	return nil
}

func (t clusterTable) Push(ctx context.Context, body io.Reader, options ingest.PushOptions) (accepted, rejected int64, err error) {
	if member, found := blindToPushes(t.member.registry.View()); found && t.member.config.Pushes != nil {
		return 0, 0, refusal.New(refusal.ErrConflict, "A push needs --kafka on every member, and %v runs without it; restart it with the flag, or remove it", member)
	}
	return t.Table.Push(ctx, body, options)
}
