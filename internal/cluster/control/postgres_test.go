package control

import (
	"testing"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
)

func TestATableThatReadsPostgresIsRefused(t *testing.T) {
	w := newWorld(t)
	config := must(schema.ParseTable([]byte(`{"tableName":"t","tableType":"REALTIME","upsertConfig":{"mode":"FULL"},
		"ingestionConfig":{"postgresConfig":{"url":"postgres://u@127.0.0.1:1/d","mirror":"m","table":"t"}}}`)))
	change := define.CreateConfigs(define.Configs{Schema: schemaOf("t"), Tables: []*schema.Table{config}})
	w.refused(w.Store(w.ctx, change), refusal.ErrInvalid, "a cluster cannot read a PostgreSQL slot")
}
