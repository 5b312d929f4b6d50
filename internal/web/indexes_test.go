package web

import (
	"fmt"
	"strings"
	"testing"
)

func TestIndexesShowWhatIsBuilt(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("GET /tables/orders/indexes", "", 200, `{"indexes":[]}`)
	s.want("POST /schemas", `{"schemaName":"visits","dimensionFieldSpecs":[{"name":"page","dataType":"STRING"},{"name":"bot","dataType":"BOOLEAN"}]}`, 200, "")
	const config = `{"tableName":"visits","tableType":"REALTIME","tableIndexConfig":{"invertedIndexColumns":["bot",%q]}}`
	s.want("POST /tables", fmt.Sprintf(config, "pages"), 400, "tableIndexConfig.invertedIndexColumns[1]")
	s.want("POST /tables", fmt.Sprintf(config, "page"), 200, "")
	var rows strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&rows, `{"page":"/%d","bot":%t}`+"\n", i*7%1000, i%2 == 0)
	}
	s.want("POST /ingest/visits", rows.String(), 200, "")
	s.want("GET /tables/visits/indexes", "", 200, `{"column":"page","type":"inverted","bytes":0,"blocksIndexed":0,"blocksScanned":0,"blocksPending":1}`)
	s.want("POST /tables/visits/compact", "", 200, "")
	s.want("GET /tables/visits/indexes", "", 200, `{"column":"bot","type":"inverted","bytes":0,"blocksIndexed":0,"blocksScanned":1,"blocksPending":0}`)
	s.want("GET /tables/visits/indexes", "", 200, `"blocksIndexed":1,"blocksScanned":0,"blocksPending":0}]`)
	s.wantRows("SELECT bot FROM visits WHERE page = '/7'", `[[false]]`)
	s.want("GET /tables/other/indexes", "", 404, "other")
}
