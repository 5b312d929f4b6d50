package broker

import (
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
)

// loggedSQL is how many bytes of a statement the log takes.
const loggedSQL = 4096

// logSlow leaves out text literals, and a failure's message, which may quote a row: a log outlives a purge, and is
// read by people who may not read the tables.
func (b *Broker) logSlow(request Request, response *Response) {
	log := b.log.With("tookMs", response.elapsed.Milliseconds(), "requestId", response.requestID)
	if request.User != "" {
		log = log.With("user", request.User)
	}
	if response.failure != nil {
		log = log.With("failure", response.failure.kind)
	} else {
		log = log.With("rowsScanned", response.result.Stats.Rows, "rowsReturned", response.result.Rows)
	}
	log.Warn("slow query", "tables", strings.Join(response.tables, ","), "sql", sql.Redact(request.SQL, loggedSQL))
}
