package route_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/route"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

func TestTheCallsOfATableCoverAllShards(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2, Replication: 2})
	calls, ctx := c.Router.Table("t"), c.Context()
	table.Put(2, 3)
	table.PutRow(0, `{"n":1}`)
	table.PutRow(1, `{"id":"one"}`)
	c.Want(fresh+total, "8,9")
	if s := calls.Status(ctx); s.Rows != 8 || s.Rejected != 2 || len(s.Partitions) != replicatest.Partitions {
		t.Errorf("the status is %+v", s)
	}
	if r, err := calls.Rejections(ctx); err != nil || r.Total != 2 || len(r.Latest) != 2 {
		t.Errorf("the rejections are %+v, %v", r, err)
	}
	if h, err := calls.History(ctx, []string{"3"}, 10); err != nil || len(h.Versions) != 2 || !h.Complete {
		t.Errorf("the history is %+v, %v", h, err)
	}
	if _, err := calls.History(ctx, []string{"three"}, 10); !errors.Is(err, refusal.ErrInvalid) {
		t.Errorf("a bad key gave %v", err)
	}
	c.Check(calls.Seal(ctx))
	c.Check(calls.Compact(ctx))
	for _, replica := range table.Generation().Replicas() {
		if s, err := c.Router.ReplicaStatus(ctx, replica); err != nil || s.Sealed != 1 || s.Consuming != 0 || s.Dead != 0 {
			t.Errorf("%v has the status %+v, %v", replica, s, err)
		}
	}
	if segments, err := calls.Segments(ctx); err != nil || len(segments) != 2 || segments[0].Name == segments[1].Name {
		t.Errorf("the segments are %+v, %v", segments, err)
	}
	if indexes, err := calls.Indexes(ctx); err != nil || indexes == nil {
		t.Errorf("the indexes are %+v, %v", indexes, err)
	}
	c.Check(c.Control.DeleteTable(ctx, "t"))
	if _, err := calls.Segments(ctx); !errors.Is(err, refusal.ErrNotFound) {
		t.Errorf("a deleted table gave %v", err)
	}
}

func TestAStatusNamesTheShardThatIsAwayAndHasTheOthers(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2})
	table.Holders(1)[0].Kill()
	c.Eventually(func() error {
		if s := c.NewBroker(1).Router.Table("t").Status(t.Context()); s.Rows != 4 || !s.Failed || !strings.Contains(s.Problem, "shard 1 of table t") {
			return errors.New("the problem is " + s.Problem)
		}
		return nil
	})
}

func TestAPushShowsOnWhicheverReplicaAnswersNext(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Push(`{"id":100,"n":10}`)
	for _, s := range c.Servers {
		c.Want(on(s)+total, "9,18")
	}
	if err := c.Router.Table("t").CheckNothingPushed(t.Context()); err == nil || !strings.Contains(err.Error(), "1 of its rows were pushed") {
		t.Errorf("the check gave %v", err)
	}
	_, _, err := c.Router.Table("t").Push(t.Context(), strings.NewReader(`[{"id":101,"n":1}, {"n":1}, {"id`), ingest.PushOptions{})
	if broken, ok := errors.AsType[*ingest.BodyError](err); !ok || broken.Accepted != 1 || broken.Rejected != 1 {
		t.Errorf("a broken body gave %v", err)
	}
	c.Want(total, "10,19")
}

func TestPushesThatCannotBeKeptOrConfirmedSaySo(t *testing.T) {
	c, _ := start(t, 1, spec{})
	c.Create(spec{Name: "sharded", Shards: 2})
	withoutKafka := route.New(route.Config{Registry: c.Registry, Pool: c.Pool})
	defer withoutKafka.Close()
	c.Servers[0].Kill()
	for want, table := range map[string]route.Table{
		"--kafka":                     withoutKafka.Table("t"),
		"a primary key and 2 shards":  c.Router.Table("sharded"),
		"so do not send them again":   c.NewBroker(1).Router.Table("t"),
		`table "nothing" was deleted`: c.Router.Table("nothing"),
	} {
		if _, _, err := table.Push(t.Context(), strings.NewReader(`{"id":100,"n":10}`), ingest.PushOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	c.Servers[0].Start()
	c.Want(fresh+total, "9,18")
}

func TestAMemberCallsItselfWithoutTheNetwork(t *testing.T) {
	c, _ := start(t, 1, spec{})
	s := c.Servers[0]
	s.Freeze()
	defer s.Thaw()
	local := route.New(route.Config{Registry: c.Registry, Pool: c.Pool, Local: s.Host, Self: s.ID, Patience: replicatest.Patience})
	defer local.Close()
	if status := local.Table("t").Status(t.Context()); status.Rows != 8 {
		t.Errorf("the status is %+v", status)
	}
}
