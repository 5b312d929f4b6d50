package broker

import (
	"math"
	"strconv"
	"strings"
	"time"

	stored "github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

type options struct {
	query.Options
	timeout       time.Duration
	waitForSource bool
	clientID      string
	database      string // empty for the default one
	target        query.Target
}

// readOptions applies the request's options and then the statement's, which are stronger.
// Unknown keys are ignored, as in Pinot: its clients send obsolete ones. So are the guards, such as maxRowsInJoin,
// which can cut an answer there; the memory budget does their job.
func readOptions(request Request, written []sql.Option, pinotDefaults bool) (options, error) {
	o := options{Options: query.Options{NullsAsDefault: pinotDefaults}, database: request.Database}
	for pair := range strings.SplitSeq(request.Options, ";") {
		key, value, _ := strings.Cut(pair, "=")
		if err := o.set(sql.Option{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value)}); err != nil {
			return o, err
		}
	}
	for _, option := range written {
		if err := o.set(option); err != nil {
			return o, err
		}
	}
	if request.Database != "" && o.database != request.Database {
		return o, sql.Errorf(sql.Invalid, sql.Span{}, "the database header says %s, but the query option says %s",
			vector.Excerpt(request.Database), vector.Excerpt(o.database))
	}
	if strings.EqualFold(o.database, stored.DefaultDatabase) {
		o.database = ""
	}
	o.MultiStage, o.Deletes = o.MultiStage || request.MultiStage, o.Deletes || o.Replaced
	return o, nil
}

func (o *options) set(option sql.Option) (err error) {
	var on bool
	switch strings.ToLower(option.Key) {
	case "timeoutms":
		millis, err := strconv.ParseInt(option.Value, 10, 64)
		if err != nil || millis <= 0 {
			return badOption(option, "a positive whole number")
		}
		o.timeout = time.Duration(min(millis, math.MaxInt32)) * time.Millisecond
	case "waitforsource":
		o.waitForSource, err = parseSwitch(option)
	case "usemultistageengine":
		o.MultiStage, err = parseSwitch(option)
	case "enablenullhandling":
		on, err = parseSwitch(option)
		o.NullsAsDefault = !on
	case "clientqueryid":
		o.clientID = option.Value
	case "database":
		o.database = option.Value
	case "useserver":
		o.target.Server = option.Value
	case "useshard":
		shard, err := strconv.Atoi(option.Value)
		if err != nil || shard < 0 {
			return badOption(option, "a whole number from 0")
		}
		o.target.Shard = &shard
	case "skipupsert":
		o.Replaced, err = parseSwitch(option)
	case "skipupsertdelete":
		o.Deletes, err = parseSwitch(option)
	}
	return err
}

func parseSwitch(option sql.Option) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(option.Value))
	if err != nil {
		return false, badOption(option, "true or false")
	}
	return on, nil
}

func badOption(option sql.Option, wanted string) error {
	return sql.Errorf(sql.Invalid, sql.Span{}, "the query option %s must be %s, not %s", option.Key, wanted, vector.Excerpt(option.Value))
}
