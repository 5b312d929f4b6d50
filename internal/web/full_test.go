package web

import (
	"testing"

	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAFullDiskIsToldEverywhere(t *testing.T) {
	disk := vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", `{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`, 200, "")
	s.want("POST /tables", `{"tableName":"t","tableType":"REALTIME"}`, 200, "")
	disk.SetSize(1 << 20)
	disk.Fill(0)
	s.want("POST /ingest/t", `{"id":1}`, 503, `it resumes by itself once there is room","accepted":0,"rejected":0`)
	s.want("POST /schemas", `{"schemaName":"u","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`, 503, "The disk is full")
	s.want("GET /tables/t/status", "", 200, `"ingestionState":"UNHEALTHY","errorMessage":"the disk is full (0B free`)
	s.wantMetrics(`table_state{state="full",table="t"} 1`)
	disk.SetSize(1 << 20)
	s.want("POST /ingest/t", `{"id":1}`, 200, "")
	s.wantRows("SELECT id FROM t", "[[1]]")
	s.wantMetrics(`table_state{state="healthy",table="t"} 1`)
}
