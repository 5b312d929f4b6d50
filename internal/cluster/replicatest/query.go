package replicatest

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/broker"
)

// Query returns an answer's rows as JSON arrays without their brackets, with a space between two.
func (b *Broker) Query(text string) (string, error) {
	response := b.sql.Query(b.t.Context(), broker.Request{SQL: text})
	defer response.Release()
	var body bytes.Buffer
	var answer struct {
		ResultTable struct{ Rows []json.RawMessage }
		Exceptions  []struct{ Message string }
	}
	if _, err := response.WriteTo(&body); err != nil {
		return "", err
	}
	if err := json.Unmarshal(body.Bytes(), &answer); err != nil {
		return "", err
	}
	if len(answer.Exceptions) > 0 {
		return "", errors.New(answer.Exceptions[0].Message)
	}
	rows := make([]string, len(answer.ResultTable.Rows))
	for i, row := range answer.ResultTable.Rows {
		rows[i] = string(row[1 : len(row)-1])
	}
	return strings.Join(rows, " "), nil
}

// Rows is Query for one that must succeed.
func (b *Broker) Rows(text string) string {
	b.t.Helper()
	rows, err := b.Query(text)
	if err != nil {
		b.t.Fatalf("%s: %v", text, err)
	}
	return rows
}

// Want checks a query's rows.
func (b *Broker) Want(text, rows string) {
	b.t.Helper()
	if got := b.Rows(text); got != rows {
		b.t.Fatalf("%s\n got %s\nwant %s", text, got, rows)
	}
}

// WantError checks that a query fails, and says some things. On a busy machine an impatient broker may give up before
// it has heard them, so it is asked again.
func (b *Broker) WantError(text string, parts ...string) {
	b.t.Helper()
	for deadline := time.Now().Add(Patience); ; {
		rows, err := b.Query(text)
		if err == nil {
			b.t.Fatalf("%s gave %q, and no error", text, rows)
		}
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
			return
		}
		if !strings.Contains(err.Error(), "no replica can answer") || time.Now().After(deadline) {
			b.t.Fatalf("%s: the error lacks one of %q: %v", text, parts, err)
		}
	}
}
