package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/gamay-db/gamay/test/internal/stack"
)

// createNotes makes a table of one shard that takes pushes.
func (r *rig) createNotes() {
	r.t.Helper()
	r.post("/schemas", schemaOf("notes"))
	r.post("/tables", fmt.Sprintf(`{"tableName": "notes", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"},
		"segmentsConfig": {"replication": "%d"}}`, replication))
}

// write sends a change to orders through Kafka, or pushes it to notes, and waits until it shows.
func (r *rig) write(table string, id int64, note string, deletes bool) {
	r.t.Helper()
	change := record(row{id: id, part: id % partitions}, note, deletes, time.Now().UnixMicro())
	if table == "orders" {
		must(r.t, r.kafka.ProduceSync(r.t.Context(), change).FirstErr())
	} else {
		r.post("/ingest/"+table, string(change.Value))
	}
	answer, err := r.broker.Query(r.t.Context(), fmt.Sprint("SELECT note FROM ", table, " WHERE id = ", id), "waitForSource=true")
	if must(r.t, err); (len(answer.Rows) == 0) != deletes {
		r.t.Fatalf("key %d of %s has the rows %s", id, table, answer.Rows)
	}
}

// traces returns the objects and the members' files that hold a text.
func (r *rig) traces(text string) (objects, files []string) {
	r.t.Helper()
	r.await("a look at every object and file", func(ctx context.Context) error {
		stored, err := r.Store.Objects(ctx)
		maps.DeleteFunc(stored, func(_ string, data []byte) bool { return !bytes.Contains(data, []byte(text)) })
		objects, files = slices.Sorted(maps.Keys(stored)), nil
		for _, m := range r.Members {
			if _, missing := os.Stat(m.Dir); missing != nil {
				continue
			}
			err = errors.Join(err, filepath.WalkDir(m.Dir, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(name)
				if bytes.Contains(data, []byte(text)) {
					files = append(files, name)
				}
				return err
			}))
		}
		return err
	})
	return objects, files
}

// awaitTraces waits until a text is in the store and in the files of both replicas, so that its absence will mean something.
func (r *rig) awaitTraces(text string) {
	r.t.Helper()
	r.await("the row to be stored", func(context.Context) error {
		if objects, files := r.traces(text); len(objects) == 0 || len(files) < replication {
			return fmt.Errorf("it is only in %q and %q", objects, files)
		}
		return nil
	})
}

func (r *rig) purgeErasesEverywhere() {
	for _, table := range []string{"orders", "notes"} {
		secret := "Xq7-forget-me-" + table
		for id := range int64(2 * partitions) {
			r.write(table, id, "stays", false)
		}
		r.write(table, 1, secret, false)
		r.post("/tables/"+table+"/forceCommit", "")
		r.awaitTraces(secret)
		r.write(table, 1, "", true)
		r.post("/tables/"+table+"/purge", "")
		if objects, files := r.traces(secret); len(objects)+len(files) > 0 {
			r.t.Errorf("after a purge of %s, a deleted row is in %q and %q", table, objects, files)
		}
		answer, err := r.broker.Query(r.t.Context(), "SELECT id FROM "+table+" WHERE note = 'stays'")
		if must(r.t, err); len(answer.Rows) != 2*partitions-1 {
			r.t.Errorf("the purge left %s of %s", answer.Rows, table)
		}
	}
	must(r.t, r.pushesAreTrimmed())
}

// pushesAreTrimmed returns nil if Kafka has had pushes, and has none left.
func (r *rig) pushesAreTrimmed() error {
	admin := kadm.NewClient(r.kafka)
	starts, startErr := admin.ListStartOffsets(r.t.Context(), r.pushTopics()...)
	ends, endErr := admin.ListEndOffsets(r.t.Context(), r.pushTopics()...)
	pushed, err := int64(0), errors.Join(startErr, endErr)
	ends.Each(func(end kadm.ListedOffset) {
		pushed += end.Offset
		if start, _ := starts.Lookup(end.Topic, end.Partition); start.Offset != end.Offset {
			err = errors.Join(err, fmt.Errorf("%s still has the pushes from %d to %d", end.Topic, start.Offset, end.Offset))
		}
	})
	if err == nil && pushed <= 0 {
		return errors.New("no topic took the pushes")
	}
	return err
}

func (r *rig) pushTopics() []string {
	r.t.Helper()
	r.kafka.ForceMetadataRefresh()
	topics, err := kadm.NewClient(r.kafka).ListTopics(r.t.Context())
	must(r.t, err)
	return slices.DeleteFunc(topics.Names(), func(name string) bool { return name == topic })
}

func (r *rig) oldCheckpointsGo() {
	indexes := map[string]bool{}
	for id := int64(100); len(indexes) < 4*(shards+1); id++ {
		before := time.Now()
		r.write("notes", id, "more", false)
		for part := range int64(shards) {
			r.write("orders", id*partitions+part, "more", false)
		}
		r.awaitCheckpoints("notes", before)
		r.awaitCheckpoints("orders", before)
		r.await("each shard to keep two checkpoints at most", func(ctx context.Context) error {
			objects, err := r.Store.Objects(ctx)
			kept := map[string]int{}
			for key := range objects {
				if shard := path.Dir(path.Dir(key)); strings.HasSuffix(key, ".index") {
					if indexes[key], kept[shard] = true, kept[shard]+1; kept[shard] > 2 {
						err = fmt.Errorf("the store has %q", slices.Sorted(maps.Keys(objects)))
					}
				}
			}
			if err == nil && len(kept) != shards+1 {
				return stack.Final(fmt.Errorf("the store has checkpoints of %v", kept))
			}
			return err
		})
	}
}

func (r *rig) droppedTablesLeaveNothing() {
	for _, table := range []string{"orders", "notes"} {
		r.write(table, 2, "Zk3-dropped", false)
	}
	r.awaitTraces("Zk3-dropped")
	for _, table := range []string{"orders", "notes"} {
		_, err := r.broker.Delete(r.t.Context(), "/tables/"+table)
		must(r.t, err)
	}
	r.await("the tables' objects, files and topics to go", func(context.Context) error {
		objects, _ := r.traces("")
		_, files := r.traces("Zk3-dropped")
		if left := slices.Concat(objects, files, r.pushTopics()); len(left) > 0 {
			return fmt.Errorf("these are left: %q", left)
		}
		return nil
	})
}
