package postgres

import (
	"testing"

	"github.com/gamay-db/gamay/test/internal/stack"
)

func TestARepairWaitsForCommitsThatAStandbyHoldsUp(t *testing.T) {
	t.Parallel()
	postgres, err := stack.StartPostgres(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { postgres.Close() })
	r := rigOn(t, postgres, "CREATE TABLE a (id int PRIMARY KEY, n int); INSERT INTO a VALUES (1, 1)")
	r.mirror("a")
	r.exec("ALTER SYSTEM SET synchronous_standby_names = absent", "SELECT pg_reload_conf()")
	r.awaitAnswer("SHOW synchronous_standby_names", "absent")
	r.exec("CHECKPOINT") // it is the checkpointer that makes commits wait
	committed := make(chan error)
	go func() {
		_, err := r.db.ExecContext(ctx, "UPDATE a SET n = 2")
		committed <- err
	}()
	r.awaitAnswer("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'", "1")
	r.gives("SELECT n FROM a", "[[2]]") // a slot sends it before any query there can see it
	r.says(r.verify(4, "a", "--repair", "--settle", "1ms"), "synchronous standby")

	r.exec("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()")
	r.check(<-committed)
	r.gives("SELECT n FROM a", "[[2]]")
}

func TestVerifyComparesAColumnThatHasJustBeenAdded(t *testing.T) {
	r := mirrored(t, "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1)")
	r.exec("ALTER TABLE a ADD n int DEFAULT 7")
	r.says(r.verify(0, "a"), "1 row in 2 columns: equal")
	r.exec("ALTER TABLE a ADD m int DEFAULT 8")
	r.says(r.verify(0, "a", "--source", r.url), "1 row in 3 columns: equal")
}
