package postgres

import (
	"fmt"
	"strings"
	"testing"
)

func (r *rig) rebuilds() int { return strings.Count(r.server().Output(), "rebuilding table") }

func TestColumnsComeAndGo(t *testing.T) {
	r := newRig(t, "CREATE TABLE items (id int PRIMARY KEY, name varchar(5), price int); INSERT INTO items VALUES (1, 'a', 10), (2, 'b', 20)")
	r.mirror("items")
	r.exec("ALTER TABLE items ADD weight numeric; UPDATE items SET weight = 1.5 WHERE id = 2", "ALTER TABLE items ADD idle date, ALTER name TYPE varchar(9)")
	r.gives("SELECT id, weight, idle FROM items ORDER BY id", `[[1,null,null],[2,"1.5",null]]`)
	r.exec("VACUUM FULL items", "ALTER TABLE items DROP weight; INSERT INTO items VALUES (3, 'c', 30)")
	r.gives("SELECT id, price, weight FROM items ORDER BY id", `[[1,10,null],[2,20,"1.5"],[3,30,null]]`)
	if r.rebuilds() != 0 {
		t.Fatal("a harmless change has caused a rebuild")
	}
	for _, c := range []struct{ change, column, want string }{
		{"ADD stock int NOT NULL DEFAULT 7; ALTER TABLE items ALTER stock DROP DEFAULT", "sum(stock)", "21"},
		{"ADD serial serial", "sum(serial)", "6"},
		{"ALTER price TYPE int USING price * 2", "sum(price)", "120"},
		{"RENAME name TO title", "max(title)", `"c"`},
		{"DROP stock, ADD stock int", "count(stock)", "0"},
	} {
		r.exec("ALTER TABLE items " + c.change)
		r.gives("SELECT "+c.column+" FROM items", "[["+c.want+"]]")
	}

	config, err := r.server().Get(ctx, "/tables/items")
	r.check(err)
	manual := strings.Replace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(string(config)), `{"REALTIME":`), "}"), `"mirror":`, `"autoRebuild":false,"mirror":`, 1)
	r.succeeds(r.server().Put(ctx, "/tables/items", []byte(manual)))
	r.exec("ALTER TABLE items ADD late int DEFAULT 1")
	r.refuses("SET waitForSource = true; SELECT 1 FROM items", `column "late" was added with a default`, "rebuild it")
	r.run("rebuild", "items")
	r.gives("SELECT sum(late) FROM items", "[[3]]")
}

func TestPartitions(t *testing.T) {
	r := newRig(t, `CREATE TABLE events (day int, id int, note text, PRIMARY KEY (day, id)) PARTITION BY LIST (day);
		CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
		CREATE TABLE events_2 (note text, id int NOT NULL, day int NOT NULL); ALTER TABLE events ATTACH PARTITION events_2 FOR VALUES IN (2);
		INSERT INTO events VALUES (1, 1, 'a'), (2, 2, 'b')`,
		"CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent); INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2)")
	r.mirror("events*,parent")
	r.exec("CREATE TABLE events_3 PARTITION OF events FOR VALUES IN (3); UPDATE events SET day = 3 WHERE id = 1; INSERT INTO events VALUES (1, 4, 'd'), (2, 5, 'e')",
		"CREATE TABLE events_4 (LIKE events); ALTER TABLE events ATTACH PARTITION events_4 FOR VALUES IN (4)", "UPDATE parent SET id = id + 10")
	r.gives("SELECT day, id, note FROM events ORDER BY id", `[[3,1,"a"],[2,2,"b"],[1,4,"d"],[2,5,"e"]]`)
	r.gives("SELECT id FROM parent", "[[11]]")
	if r.rebuilds() != 0 {
		t.Fatal("an empty partition has caused a rebuild")
	}
	for _, c := range []struct{ change, ids string }{
		{"TRUNCATE events_2", "5"},
		{"DROP TABLE events_3", "4"},
		{"CREATE TABLE events_5 (LIKE events); INSERT INTO events_5 VALUES (5, 100); ALTER TABLE events ATTACH PARTITION events_5 FOR VALUES IN (5)", "104"},
		{"ALTER TABLE events DETACH PARTITION events_1", "100"},
	} {
		r.exec(c.change)
		r.gives("SELECT sum(id) FROM events", "[["+c.ids+"]]")
	}
}

func TestWhatCannotBeMirroredIsRefusedWithItsRemedy(t *testing.T) {
	r := newRig(t, "CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (1)", "CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY)",
		"CREATE TABLE anonymous (id int PRIMARY KEY); ALTER TABLE anonymous REPLICA IDENTITY NOTHING",
		"CREATE TABLE indexed (code text NOT NULL UNIQUE, n int); ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_code_key", "CREATE ROLE reader LOGIN")
	refusal := func(url string, args ...string) string {
		_, err := r.server().Run(ctx, append([]string{"mirror", url, "--tables"}, args...)...)
		return fmt.Sprint(err)
	}
	r.says(refusal(r.url, "*"), "public.keyless has no primary key", "SET LOGGED", "REPLICA IDENTITY DEFAULT", "3 source tables could not be mirrored")
	r.says(refusal(r.url, "public.indexd"), "no table matches", "public.indexed")
	r.exec("UPDATE keyless SET n = 2", "INSERT INTO indexed VALUES ('a', 1); UPDATE indexed SET code = 'b'")
	r.gives("SELECT * FROM indexed", `[["b",1]]`)

	reader := strings.Replace(r.url, "shop@", "reader:hunter2@", 1)
	r.says(refusal(reader, "indexed"), `ALTER ROLE "reader" REPLICATION`)
	r.exec("ALTER ROLE reader REPLICATION")
	r.says(refusal(reader, "indexed", "--table-prefix", "r_"), `GRANT SELECT ON "public"."indexed" TO "reader"`)
	r.exec("GRANT SELECT ON indexed TO reader")
	r.says(refusal(reader, "indexed", "--table-prefix", "r_"), "may not create a publication")
	r.exec(`CREATE PUBLICATION "Their's" FOR TABLE indexed`)
	r.says(refusal(reader, "indexed", "--table-prefix", "r_", "--publication", "Their's"), "name another mirror")
	r.run("mirror", reader, "--tables", "indexed", "--table-prefix", "r_", "--publication", "Their's", "--mirror-name", "second")
	r.exec("UPDATE indexed SET n = 2")
	r.gives("SELECT * FROM r_indexed", `[["b",2]]`)
	config, err := r.server().Get(ctx, "/tables/r_indexed")
	if r.says(string(config), `"password":"*****"`); err != nil || strings.Contains(string(config)+r.server().Output(), "hunter2") {
		t.Errorf("the password shows: %s, %v", config, err)
	}
	r.succeeds(r.server().Delete(ctx, "/tables/r_indexed"))
	r.awaitAnswer("SELECT count(*) FROM pg_publication WHERE pubname LIKE 'Their%'", "1")
}
