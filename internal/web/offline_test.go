package web

import (
	"net/url"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vfs"
)

const (
	visitsSchema = `{"schemaName":"visits","dimensionFieldSpecs":[{"name":"page","dataType":"STRING"}],
		"dateTimeFieldSpecs":[{"name":"day","dataType":"INT","format":"1:DAYS:EPOCH"}]}`
	visitsOffline  = `{"tableName":"visits","tableType":"OFFLINE","segmentsConfig":{"timeColumnName":"day"}}`
	visitsRealtime = `{"tableName":"visits","tableType":"REALTIME","segmentsConfig":{"timeColumnName":"day"}}`
)

func (s *site) upload(table, config, file string, status int, text string) {
	s.Helper()
	form := "--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"rows\"\r\n\r\n" + file + "\r\n--cut--\r\n"
	s.want("POST /ingestFromFile?tableNameWithType="+table+"&batchConfigMapStr="+url.QueryEscape(config), form, status, text,
		"Content-Type: multipart/form-data; boundary=cut")
}

func TestOfflineAndHybridTables(t *testing.T) {
	disk := vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", visitsSchema, 200, "")
	s.want("POST /tables", visitsOffline, 200, "Table visits_OFFLINE successfully added")
	s.want("POST /tables", visitsOffline, 409, "visits_OFFLINE already exists")
	s.upload("visits_OFFLINE", `{"inputFormat":"json"}`, `{"page":"a","day":20000}`, 200, "as segment: visits")
	s.upload("visits_OFFLINE", `{"inputFormat":"csv"}`, "page,day\nb,20001\nc,20002\n", 200, `"accepted":2`)
	s.upload("visits_OFFLINE", `{"inputFormat":"csv"}`, "page,day\nd,20001\n\"e,20002\n", 400, "Cannot read the file")
	s.upload("visits_OFFLINE", `{"inputFormat":"json"}`, `{"day":"soon"}`, 400, "Every row")
	s.upload("visits_OFFLINE", `{"inputFormat":"orc"}`, "", 400, "orc")
	s.upload("visits_OFFLINE", ``, "", 400, "batchConfigMapStr")
	s.upload("visits", `{"inputFormat":"json"}`, "", 400, "ends in _OFFLINE")
	s.wantRows("SELECT count(*) FROM visits", "[[3]]")
	s.want("GET /tables/visits/status", "", 200, `"consuming":0`)
	s.want("GET /tables/visits?type=realtime", "", 404, "does not exist")

	s.want("POST /tables", `{"tableName":"visits","tableType":"REALTIME"}`, 400, "needs the same time column in both")
	s.want("POST /tables", visitsRealtime, 200, "")
	s.want("PUT /tables/visits", `{"tableName":"visits","tableType":"OFFLINE"}`, 400, "needs the same time column in both")
	s.want("PUT /tables/visits_REALTIME", visitsOffline, 400, "name mismatch")
	s.want("POST /ingest/visits", `[{"page":"B","day":20001},{"page":"C","day":20002},{"page":"D","day":20003}]`, 200, "")
	s.want("PUT /schemas/visits", strings.Replace(visitsSchema, `[{"name":"page"`, `[{"name":"n","dataType":"INT","defaultNullValue":1},{"name":"page"`, 1), 200, "")
	s.wantRows("SELECT sum(n) FROM visits_OFFLINE", "[[3]]")
	s.stop()

	s = start(t, disk, Limits{})
	s.wantRows("SELECT page FROM visits ORDER BY day", `[["a"],["b"],["C"],["D"]]`)
	s.want("GET /tables", "", 200, `["visits"]`)
	s.want("GET /tables?type=offline", "", 200, `["visits_OFFLINE"]`)
	s.want("GET /tables/visits", "", 200, `}},"REALTIME":{"tableName":"visits_REALTIME"`)
	s.want("GET /tables/visits_OFFLINE/schema", "", 200, `"schemaName":"visits"`)
	s.want("GET /tables/visits_OFFLINE?type=realtime", "", 400, "contradicts")
	s.want("GET /segments/visits", "", 200, `"]},{"REALTIME":["`)
	s.want("DELETE /tables/visits?type=realtime", "", 200, "[visits_REALTIME] deleted")
	s.want("DELETE /schemas/visits", "", 409, "visits_OFFLINE")
	s.want("POST /tables", visitsRealtime, 200, "")
	s.want("DELETE /tables/visits", "", 200, "[visits_OFFLINE, visits_REALTIME] deleted")
	wantFolders(t, disk, 0)
}

func TestTableConfigs(t *testing.T) {
	disk := vfs.NewMem()
	s := start(t, disk, Limits{})
	bare := `{"tableName":"visits","schema":` + visitsSchema + "}"
	realtime := with(bare, `"realtime":`+with(visitsRealtime, `"colour":"red"`))
	s.want("POST /tableConfigs", bare, 400, "or both")
	s.want("POST /tableConfigs", with(bare, `"realtime":`+visitsOffline), 400, "expected the config of visits_REALTIME")
	s.want("POST /tableConfigs", with(realtime, `"offline":{"tableName":"visits","tableType":"OFFLINE"}`), 400, "same time column")
	s.want("POST /tableConfigs/validate", realtime, 200, `"unrecognizedProperties":{"/realtime/colour":"red"}`)
	s.want("PUT /tableConfigs/visits", realtime, 404, "does not exist")
	s.want("GET /schemas", "", 200, "[]")

	s.want("POST /tableConfigs", realtime, 200, "TableConfigs visits successfully added")
	s.want("POST /tableConfigs", realtime, 409, "already exists")
	s.want("POST /ingest/visits", `{"page":"Home","day":20000}`, 200, "")
	s.want("PUT /tableConfigs/other", realtime, 400, "tableName says")
	s.want("PUT /tableConfigs/visits", s.want("GET /tableConfigs/visits", "", 200, `"realtime":{`).body, 200, "TableConfigs updated for visits")

	// A column and its transform arrive together.
	wider := strings.Replace(bare, `[{"name":"page"`, `[{"name":"low","dataType":"STRING"},{"name":"page"`, 1)
	derived := with(visitsRealtime, `"ingestionConfig":{"transformConfigs":[{"columnName":"low","transformFunction":"lower(page)"}]}`)
	s.want("PUT /tableConfigs/visits?reload=true", with(wider, `"realtime":`+derived+`,"offline":`+visitsOffline), 200, "")
	s.await("GET /query/sql?sql=SELECT+low+FROM+visits", `[["home"]]`)
	s.want("PUT /tableConfigs/visits", realtime, 400, "Backward incompatible")
	s.want("PUT /tableConfigs/visits?forceTableSchemaUpdate=true", realtime, 200, "")
	s.want("GET /tableConfigs", "", 200, `["visits"]`)
	wantFolders(t, disk, 2)
	s.want("DELETE /tableConfigs/visits", "", 200, "Deleted TableConfigs: visits")
	s.want("GET /tableConfigs/visits", "", 404, "does not exist")
	wantFolders(t, disk, 0)
}

func TestAHybridTableShowsRowsWhoseTimeIsADefault(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	s.want("POST /tableConfigs", `{"tableName":"visits","schema":`+visitsSchema+`,"realtime":`+visitsRealtime+`,"offline":`+visitsOffline+"}", 200, "")
	s.want("POST /ingest/visits", `[{"page":"a"},{"page":"b","day":20005}]`, 200, "")
	s.want("POST /ingest/visits_OFFLINE", `{"page":"c"}`, 200, "")
	s.wantRows("SELECT page FROM visits ORDER BY page", `[["a"],["b"],["c"]]`)
	s.want("POST /ingest/visits_OFFLINE", `[{"page":"d","day":20000},{"page":"partial","day":20002}]`, 200, "")
	s.wantRows("SELECT page FROM visits ORDER BY page", `[["a"],["b"],["c"],["d"]]`)
}
