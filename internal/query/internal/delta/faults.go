package delta

import (
	"errors"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

const (
	// mostExamples bounds the messages that are kept: many quote the value, so each row can have its own.
	mostExamples = 1024
	faultBytes   = 256
)

// faults counts the rows on which an expression fails. A row fails again on its way out, which takes it off the count.
type faults struct {
	rows     int64
	examples map[string]example // by message
	// fatal ends the round. A limit on size is such: the same rows might keep it in another batch, so it cannot be counted.
	fatal error
}

type example struct {
	err  error
	rows int64
}

func (f *faults) count(faults []expr.Fault, weights []int64) {
	for _, fault := range faults {
		weight, message := weights[fault.Row], fault.Err.Error()
		f.checkFatal(fault.Err)
		if f.rows += weight; f.rows == 0 {
			f.examples = nil
			continue
		}
		known, found := f.examples[message]
		if rows := known.rows + weight; rows <= 0 {
			delete(f.examples, message)
		} else if found || len(f.examples) < mostExamples {
			if f.examples == nil {
				f.examples = map[string]example{}
			}
			f.examples[message] = example{fault.Err, rows}
		}
	}
}

// example returns the error of a row that is there, or nil if none has one.
func (f *faults) example() (err error) {
	least := ""
	for message, e := range f.examples {
		if err == nil || message < least {
			least, err = message, e.err
		}
	}
	if err == nil && f.rows != 0 {
		return &sql.Error{Code: sql.Runtime, Msg: "an expression fails on some rows", Hint: "run the view's query to see why"}
	}
	return err
}

func (f *faults) Size() int { return faultBytes * len(f.examples) }

func (f *faults) checkFatal(err error) {
	if failure, ok := errors.AsType[*sql.Error](err); ok && failure.Code == sql.ResourceLimit {
		f.fatal = err
	}
}
