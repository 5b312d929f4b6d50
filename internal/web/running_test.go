package web

import (
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vfs"
)

// awaitQuery returns the broker and the id of the one query that is running.
func (s *site) awaitQuery(text string, headers ...string) (broker, id string) {
	for began := time.Now(); time.Since(began) < 20*time.Second; time.Sleep(time.Millisecond) {
		var listed map[string]map[string]string
		if err := json.Unmarshal([]byte(s.send("GET /queries", "", headers...).body), &listed); err != nil {
			s.Fatal(err)
		}
		for broker, queries := range listed {
			for id, sql := range queries {
				if sql == text {
					return broker, id
				}
			}
		}
	}
	s.Fatal("the query was never listed")
	return "", ""
}

func TestRunningQueriesAreListedAndCancelled(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	s := start(t, vfs.NewMem(), Limits{})
	defer silent.Close()
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", (&shop{broker: silent.Addr().String()}).table(""), 200, "")
	const text = "SELECT id FROM orders" // it waits for a Kafka that never answers
	for _, route := range []string{"/query/<id>", "/query/<broker>/<id>", "/query/mine?client=true", "/clientQuery/mine", "/clientQuery/<broker>/mine"} {
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			s.want("POST /query/sql", `{"sql":"`+text+`","queryOptions":"waitForSource=true;timeoutMs=60000;clientQueryId=mine"}`,
				503, `{"errorCode":503,"message":"the query was cancelled on request"}`, "Pinot-Use-Http-Status-For-Errors: true")
		}()
		broker, id := s.awaitQuery(text)
		s.want("DELETE /query/0", "", 404, "No query")
		s.want("DELETE /query/mine", "", 400, "client=true")
		s.want("DELETE /clientQuery/yours", "", 404, "No query")
		s.want("DELETE /query/other/"+id, "", 404, "does not exist")
		s.want("DELETE "+strings.NewReplacer("<id>", id, "<broker>", broker).Replace(route), "", 200, "Cancelled query: ")
		<-answered
		s.want("GET /queries", "", 200, `{"`+broker+`":{}}`)
	}
}
