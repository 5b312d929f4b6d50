package postgres

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gamay-db/gamay/test/internal/stack"
)

const (
	twoTables = "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE other (n int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)"
	bothSums  = "SELECT (SELECT sum(id) FROM a), (SELECT sum(id) FROM b)"
)

func TestTheSlotLivesAsLongAsItsTables(t *testing.T) {
	r := newRig(t, twoTables)
	r.mirror("a")
	r.mirror("b")
	r.awaitAnswer("SELECT count(*) "+slots, "1")
	r.exec("INSERT INTO other SELECT generate_series(1, 1000)")
	r.awaitAnswer("SELECT confirmed_flush_lsn >= '"+r.ask("SELECT pg_current_wal_lsn()")+"' "+slots, "true")

	r.succeeds(r.server().Post(ctx, "/tables/a/pauseConsumption", nil))
	r.exec("INSERT INTO other SELECT generate_series(1, 30000)")
	r.await(func() error {
		s := r.status("b")
		held, err := r.server().Metric(ctx, fmt.Sprintf(`gamay_postgres_retained_wal_bytes{slot=%q,table="b"}`, s.Postgres.Slot))
		if err != nil || held < 1e6 || s.Postgres.RetainedWALBytes < 1e6 {
			return fmt.Errorf("the slot holds %v bytes, and the status is %+v: %w", held, s, err)
		}
		return nil
	})
	r.succeeds(r.server().Post(ctx, "/tables/a/resumeConsumption", nil))
	r.exec("SET LOCAL synchronous_commit = off; INSERT INTO a VALUES (2)")
	r.gives(bothSums, "[[3,1]]")

	r.succeeds(r.server().Delete(ctx, "/tables/a"))
	r.awaitAnswer("SELECT string_agg(tablename, ',') FROM pg_publication_tables", "b")
	r.succeeds(r.server().Delete(ctx, "/tables/b"))
	if left := r.ask("SELECT (SELECT count(*) " + slots + ") + (SELECT count(*) FROM pg_publication)"); left != "0" {
		t.Errorf("%s slots and publications are left", left)
	}
}

func TestAGapStopsTablesUntilTheyAreRebuilt(t *testing.T) {
	r := newRig(t, twoTables)
	r.mirror("a,b")
	r.gives(bothSums, "[[1,1]]")
	r.check(r.server().Stop())
	r.awaitAnswer("SELECT active "+slots, "false")
	r.exec("INSERT INTO a VALUES (2); INSERT INTO b VALUES (2)", "SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) "+slots)
	r.start()
	r.stopped("a", "and the slot")
	if got, err := r.rows(bothSums); got != "[[1,1]]" {
		t.Fatalf("the stopped tables give %s, %v", got, err)
	}
	r.run("rebuild", "a")
	r.refuses("SET timeoutMs = 1000; "+bothSums, "different commits", "table b has stopped")
	r.run("rebuild", "b")
	r.gives(bothSums, "[[3,3]]")

	r.exec("DROP TABLE b; CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (7); INSERT INTO a VALUES (4)")
	r.stopped("b", "dropped, renamed or replaced")
	r.gives("SELECT sum(id) FROM a", "[[7]]")
	r.run("rebuild", "b")
	slot := r.status("a").Postgres.Slot
	r.exec("ALTER PUBLICATION "+slot+" DROP TABLE a", "INSERT INTO a VALUES (10)", "ALTER PUBLICATION "+slot+" ADD TABLE a")
	r.stopped("a", "taken out of publication")
	r.run("rebuild", "a")
	r.gives(bothSums, "[[17,7]]")
}

func TestARestoredTableLeavesTheOriginalsSlotAlone(t *testing.T) {
	r := newRig(t, twoTables)
	r.mirror("a,b")
	r.exec("INSERT INTO a VALUES (2)")
	r.gives(bothSums, "[[3,1]]")
	archive := filepath.Join(t.TempDir(), "backup")
	r.run("backup", archive)
	r.exec("INSERT INTO a VALUES (4)")

	restored := r.beside()
	restored.run("restore", archive)
	restored.stopped("a", "does not exist")
	if got, err := restored.rows(bothSums); got != "[[3,1]]" {
		t.Fatalf("the restored tables give %s, %v", got, err)
	}
	restored.run("rebuild", "a")
	restored.gives("SELECT sum(id) FROM a", "[[7]]")
	restored.succeeds(restored.server().Delete(ctx, "/tables/a"))
	restored.succeeds(restored.server().Delete(ctx, "/tables/b"))
	r.exec("INSERT INTO b VALUES (2)")
	r.gives(bothSums, "[[7,3]]")

	r.succeeds(r.server().Delete(ctx, "/tables/a"))
	r.run("restore", archive, "--table", "a")
	r.refuses("SET waitForSource = true; SELECT 1 FROM a", "has stopped at a gap")
}

func TestPostgresCrashesFailsOverAndGivesUpASlot(t *testing.T) {
	t.Parallel()
	postgres, err := stack.StartPostgres(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { postgres.Close() })
	r := rigOn(t, postgres, twoTables)
	r.db.SetMaxIdleConns(0)
	r.mirror("a")
	postgres.Kill()
	r.refuses("SET timeoutMs = 2000; SET waitForSource = true; SELECT 1 FROM a", "PostgreSQL")
	r.check(postgres.Restart(ctx))
	r.exec("INSERT INTO a VALUES (2)")
	r.gives("SELECT sum(id) FROM a", "[[3]]")

	r.check(postgres.FailOver(ctx))
	r.stopped("a", "timeline 1 to 2")
	r.run("rebuild", "a")

	r.succeeds(r.server().Post(ctx, "/tables/a/pauseConsumption", nil))
	r.exec("ALTER SYSTEM SET max_slot_wal_keep_size = 1", "SELECT pg_reload_conf()")
	r.await(func() error {
		if r.exec("INSERT INTO other VALUES (1)", "SELECT pg_switch_wal()", "CHECKPOINT"); r.ask("SELECT wal_status "+slots) != "lost" {
			return errors.New("the slot is still there")
		}
		return nil
	})
	r.succeeds(r.server().Post(ctx, "/tables/a/resumeConsumption", nil))
	r.stopped("a", "invalidated")
	r.exec("INSERT INTO a VALUES (4)")
	r.run("rebuild", "a")
	r.gives("SELECT sum(id) FROM a", "[[7]]")

	postgres.Kill()
	_, err = r.server().Delete(ctx, "/tables/a")
	r.says(fmt.Sprint(err), "The table is deleted", "pg_drop_replication_slot")
	r.check(postgres.Restart(ctx))
	r.exec("SELECT pg_drop_replication_slot(slot_name) "+slots, regexp.MustCompile(`SELECT pg_drop.*'`).FindString(err.Error()))
}

func TestTheSlotWaitsForATableThatCannotBeOpened(t *testing.T) {
	r := newRig(t, twoTables)
	r.mirror("a,b")
	r.kill()
	folders, err := filepath.Glob(filepath.Join(r.dir, "tables", "b-*"))
	r.check(err)
	aside := filepath.Join(r.dir, "aside")
	r.check(os.Rename(folders[0], aside))
	r.exec("INSERT INTO a VALUES (2); INSERT INTO b VALUES (4)")
	r.start()
	r.gives("SELECT sum(id) FROM a", "[[3]]")
	r.says(fmt.Sprint(r.status("a").Warnings), "keeps its log for table b")
	r.check(r.server().Stop())
	r.check(os.Rename(aside, folders[0]))
	r.start()
	r.gives(bothSums, "[[3,5]]")
}

func TestAPasswordFromTheEnvironment(t *testing.T) {
	t.Setenv("GAMAY_SECRET_SHOP", "hunter2")
	r := rigOn(t, shared, twoTables)
	r.mirror("a", "--postgres-password", "${GAMAY_SECRET_SHOP}")
	r.kill()
	r.check(os.Unsetenv("GAMAY_SECRET_SHOP"))
	r.start()
	r.refuses("SELECT id FROM a", "GAMAY_SECRET_SHOP is not set")
	_, err := r.server().Delete(ctx, "/tables/a")
	r.says(fmt.Sprint(err), "its slot stays")
}
