package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/verify"
)

// VerifyMirror has the server compare a mirrored table with its source.
func (c *Client) VerifyMirror(ctx context.Context, table string, o verify.Options) (*verify.Report, error) {
	path := fmt.Sprintf("%s/verify?repair=%t&concurrency=%d&rangeRows=%d&settleMs=%d&patienceMs=%d&show=%d",
		tablePath(table), o.Repair, o.Concurrency, o.RangeRows, o.Settle.Milliseconds(), o.Patience.Milliseconds(), o.Show)
	reply, err := c.Stream(ctx, http.MethodPost, path, nil)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	for in := json.NewDecoder(reply); ; {
		var event verify.Event
		switch err := in.Decode(&event); {
		case err != nil:
			return nil, fmt.Errorf("the server sent no report: %w", err)
		case event.Report != nil:
			return event.Report, nil
		case event.Error != "":
			return nil, errors.New(event.Error)
		case event.Rows != nil && o.Progress != nil:
			o.Progress(*event.Rows)
		}
	}
}

// Verify compares a table with a source that this process connects to. The server learns nothing of it.
func (c *Client) Verify(ctx context.Context, table string, source pg.Address, o verify.Options) (*verify.Report, error) {
	def, err := c.wholeDefinition(ctx, table)
	if err == nil && def.Postgres != nil {
		if err = verify.Await(ctx, &verifiedTable{c, def.Name}, def.Name); err == nil {
			def, err = c.wholeDefinition(ctx, table)
		}
	}
	if err != nil {
		return nil, err
	}
	return verify.Run(ctx, def, &verifiedTable{c, def.Name}, source, o)
}

// A verifiedTable is a table as package verify asks for it.
type verifiedTable struct {
	client *Client
	name   string
}

type textRows [][]*string

func (*textRows) Begin([]Column) error { return nil }

func (rows *textRows) Row(cells []json.RawMessage) error {
	row := make([]*string, len(cells))
	for i, cell := range cells {
		if err := json.Unmarshal(cell, &row[i]); err != nil {
			return err
		}
	}
	*rows = append(*rows, row)
	return nil
}

func (t *verifiedTable) Query(ctx context.Context, sql, options string) ([][]*string, error) {
	var rows textRows
	err := t.client.Query(ctx, sql, options, &rows)
	return rows, err
}

func (t *verifiedTable) Reached(ctx context.Context) (upsert.Position, error) {
	status, err := call[struct {
		SourcePosition *struct {
			Snapshot  bool
			High, Low uint64 `json:",string"`
		}
	}](ctx, t.client, http.MethodGet, tablePath(t.name)+"/status", nil)
	at := status.SourcePosition
	if at == nil {
		return upsert.Position{}, err
	}
	reached := upsert.Position{Phase: 1, High: at.High, Low: at.Low, Known: true}
	if at.Snapshot {
		reached.Phase = 0
	}
	return reached, err
}

func (t *verifiedTable) Push(ctx context.Context, lines []byte) (int64, error) {
	counts, err := t.client.Push(ctx, t.name, lines, PushOptions{})
	return counts.Rejected, err
}
