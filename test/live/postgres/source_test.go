package postgres

import (
	"fmt"
	"strings"
	"testing"
)

const (
	published   = "SELECT coalesce(string_agg(prrelid::regclass::text, ',' ORDER BY prrelid), '') FROM pg_publication_rel"
	partitioned = "(day int, id int, code int NOT NULL, PRIMARY KEY (day, id)) PARTITION BY LIST (day)"
)

func TestATableWhoseChangesAreNoLongerSentStopsAndIsUnpublished(t *testing.T) {
	r := mirrored(t, "CREATE TABLE keyless (id int PRIMARY KEY); CREATE TABLE anonymous (id int PRIMARY KEY)",
		"CREATE TABLE unlogged "+partitioned, "CREATE TABLE recoded "+partitioned, "CREATE TABLE parent "+partitioned,
		"CREATE TABLE adopted (LIKE parent INCLUDING ALL); INSERT INTO keyless VALUES (1); INSERT INTO anonymous VALUES (1)")
	for _, c := range []struct{ table, change, cause string }{
		{"unlogged", "CREATE UNLOGGED TABLE unlogged_1 PARTITION OF unlogged DEFAULT", "SET LOGGED"},
		{"recoded", `CREATE TABLE recoded_1 PARTITION OF recoded DEFAULT; CREATE UNIQUE INDEX codes ON recoded_1 (code);
			ALTER TABLE recoded_1 REPLICA IDENTITY USING INDEX codes`, "REPLICA IDENTITY FULL"},
		{"adopted", "ALTER TABLE parent ATTACH PARTITION adopted DEFAULT", "is a partition"},
		{"anonymous", "ALTER TABLE anonymous REPLICA IDENTITY NOTHING", "no replica identity"},
		{"keyless", "ALTER TABLE keyless DROP CONSTRAINT keyless_pkey", "no primary key"},
	} {
		r.exec(c.change)
		r.stopped(c.table, c.cause)
	}
	r.awaitAnswer(published, "parent")
	r.exec("UPDATE keyless SET id = 2; DELETE FROM anonymous", "ALTER TABLE keyless ADD PRIMARY KEY (id)")
	_, err := r.server().Run(ctx, "mirror", r.url, "--tables", "keyless")
	r.says(fmt.Sprint(err), "has stopped at a gap")
	r.run("rebuild", "keyless")
	r.exec("INSERT INTO keyless VALUES (3)")
	r.gives("SELECT sum(id) FROM keyless", "[[5]]")
}

func TestAPausedMirrorGivesUpASlotThatNoTableCanUse(t *testing.T) {
	r := mirrored(t, "CREATE TABLE a (id int PRIMARY KEY)")
	r.succeeds(r.server().Post(ctx, "/tables/a/pauseConsumption", nil))
	r.exec("DROP TABLE a")
	r.awaitAnswer("SELECT count(*) "+slots, "0")
}

func TestAPartitionThatWasAwayIsReadAgain(t *testing.T) {
	r := mirrored(t, "CREATE TABLE events "+partitioned, `CREATE TABLE events_1 PARTITION OF events DEFAULT PARTITION BY HASH (id);
		CREATE TABLE events_1_0 PARTITION OF events_1 FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO events VALUES (1, 1, 1)`)
	r.exec("ALTER TABLE events DETACH PARTITION events_1; UPDATE events_1 SET code = 2; ALTER TABLE events ATTACH PARTITION events_1 DEFAULT")
	r.gives("SELECT code FROM events", "[[2]]")
}

func TestAColumnThatIsNoLongerGeneratedIsRead(t *testing.T) {
	r := mirrored(t, "CREATE TABLE items (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED); INSERT INTO items VALUES (4)")
	r.exec("ALTER TABLE items ALTER twice DROP EXPRESSION")
	r.gives("SELECT twice FROM items", "[[8]]")
}

func TestAColumnThatItsSourceHasOutgrownIsNamed(t *testing.T) {
	r := mirrored(t, "CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES (4)")
	r.exec("ALTER TABLE items ALTER id TYPE bigint")
	r.gives("SELECT id FROM items", "[[4]]")
	r.says(fmt.Sprint(r.status("items").Warnings), `column "id" is INT, and its source now needs LONG`)
}

func TestTheDatabasesTimeoutsDoNotApply(t *testing.T) {
	r := newRig(t, twoTables, "CREATE ROLE hasty LOGIN SUPERUSER",
		"ALTER ROLE hasty SET idle_session_timeout = '200ms'; ALTER ROLE hasty SET wal_sender_timeout = '2ms'")
	r.url = strings.Replace(r.url, "shop@", "hasty@", 1)
	r.mirror("a")
	r.gives("SELECT id FROM a", "[[1]]")
	r.exec("SELECT pg_sleep(1); INSERT INTO a VALUES (2)")
	r.gives("SELECT sum(id) FROM a", "[[3]]")
	if log := r.server().Output(); strings.Contains(log, "retrying") {
		t.Error("a connection was cut")
	}
}
