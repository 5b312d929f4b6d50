package cluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

// largeFilesComeBack has a segment of several pieces go through the store, with no other copy left.
func (r *rig) largeFilesComeBack() {
	const rows, sql = 400, `SELECT id, md5(toUtf8(note)) FROM notes ORDER BY id`
	r.createNotes()
	r.settle()
	var lines []byte
	for id, noise := 0, make([]byte, 48<<10); id < rows; id++ {
		_, _ = rand.Read(noise) // it never fails
		lines = fmt.Appendf(lines, "{\"id\": %d, \"note\": %q}\n", id, base64.StdEncoding.EncodeToString(noise))
	}
	r.post("/ingest/notes", string(lines))
	before, err := r.broker.Query(r.t.Context(), sql)
	must(r.t, err)
	r.post("/tables/notes/forceCommit", "")
	r.await("an object of the greatest size", func(ctx context.Context) error {
		objects, err := r.Store.Objects(ctx)
		for _, data := range objects {
			if len(data) == 16<<20 {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("none of %d objects has it", len(objects)))
	})
	r.await("Kafka to give the pushes up", func(context.Context) error { return r.pushesAreTrimmed() })
	for _, name := range []string{"server-1", "server-2"} {
		r.named(name).Kill()
		must(r.t, os.RemoveAll(r.named(name).Dir))
	}
	must(r.t, r.named("server-1").Start(r.t.Context()))
	var after gamay.Answer
	r.await("an answer", func(ctx context.Context) (err error) {
		after, err = r.broker.Query(ctx, sql)
		return err
	})
	if len(after.Rows) != rows || fmt.Sprint(after.Rows) != fmt.Sprint(before.Rows) {
		r.t.Errorf("%d rows came back, which are not the %d that were there", len(after.Rows), len(before.Rows))
	}
}
