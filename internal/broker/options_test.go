package broker

import (
	"errors"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
)

func FuzzOptions(f *testing.F) {
	f.Add("timeoutMs=9223372036854775807; useShard = 1;skipUpsert=TRUE;;database=d;other", "d")
	f.Add("timeoutMs=0;enableNullHandling=maybe", "")
	f.Fuzz(func(t *testing.T, text, database string) {
		o, err := readOptions(Request{Options: text, Database: database}, nil, false)
		if refused, ok := errors.AsType[*sql.Error](err); err != nil && (!ok || refused.Code != sql.Invalid) {
			t.Fatalf("the error is not the sender's: %v", err)
		}
		if err == nil && (o.timeout < 0 || o.target.Shard != nil && *o.target.Shard < 0 || database != "" && o.database != "" && o.database != database) {
			t.Fatalf("got %+v", o)
		}
	})
}
