package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// tolerance is how far two doubles may differ, relative to their size: sums depend on the order of their terms.
const tolerance = 1e-9

// An answer is a query's rows, in a form that does not tell which system gave them.
type answer [][]cell

type kind int

const (
	null kind = iota
	integer
	double
	text
)

type cell struct {
	kind    kind
	integer int64
	double  float64
	text    string
}

// timeCell holds a time as milliseconds, which is how Pinot's dateTrunc returns one.
func timeCell(at time.Time) cell { return cell{kind: integer, integer: at.UnixMilli()} }

func (c cell) String() string {
	switch c.kind {
	case integer:
		return strconv.FormatInt(c.integer, 10)
	case double:
		return fmt.Sprintf("double(%v)", c.double)
	case text:
		return strconv.Quote(c.text)
	}
	return "NULL"
}

func (c cell) equal(other cell) bool {
	if c.kind == double && other.kind == double {
		return math.Abs(c.double-other.double) <= tolerance*min(math.Abs(c.double), math.Abs(other.double))
	}
	return c == other
}

// compare returns the first difference between two answers. Two empty ones prove nothing, and are an error too.
func compare(ours, peers answer) error {
	if len(ours) != len(peers) {
		return fmt.Errorf("%d rows from Gamay, %d from the other", len(ours), len(peers))
	}
	if len(ours) == 0 {
		return errors.New("no rows from either system")
	}
	for i := range ours {
		if !slices.EqualFunc(ours[i], peers[i], cell.equal) {
			return fmt.Errorf("row %d is %v in Gamay, %v in the other", i+1, ours[i], peers[i])
		}
	}
	return nil
}

// decodeRows reads rows of JSON whose columns have types of these names, which are Pinot's.
func decodeRows(raw [][]json.RawMessage, types []string) (answer, error) {
	rows := make(answer, len(raw))
	for i, row := range raw {
		rows[i] = make([]cell, len(row))
		for j, value := range row {
			if err := rows[i][j].decode(types[j], value); err != nil {
				return nil, fmt.Errorf("column %d: %w", j+1, err)
			}
		}
	}
	return rows, nil
}

func (c *cell) decode(dataType string, raw json.RawMessage) (err error) {
	if string(raw) == "null" {
		return nil
	}
	switch dataType {
	case "INT", "LONG":
		c.kind, err = integer, json.Unmarshal(raw, &c.integer)
	case "DOUBLE":
		c.kind, err = double, json.Unmarshal(raw, &c.double)
	case "STRING":
		c.kind, err = text, json.Unmarshal(raw, &c.text)
	case "TIMESTAMP":
		var at time.Time
		at, err = time.Parse(`"`+time.DateTime+`"`, string(raw))
		*c = timeCell(at)
	default:
		err = fmt.Errorf("type %s is not compared", dataType)
	}
	return err
}
