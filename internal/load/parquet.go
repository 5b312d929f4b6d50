package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"

	"github.com/gamay-db/gamay/internal/schema"
)

// parquetRows is how many rows are decoded at a time.
const parquetRows = 256

// A parquetReader gives a file's rows as JSON Lines. It holds a page of each column, not a row group.
type parquetReader struct {
	file   *parquet.File
	root   *parquetNode
	groups []parquet.RowGroup // those not yet begun
	group  parquet.Rows
	rows   []parquet.Row
	cursor parquetCursor
	lines  bytes.Buffer
	done   int64
	end    error
}

func newParquetReader(file *os.File, def *schema.Definition) (r *parquetReader, err error) {
	r = &parquetReader{rows: make([]parquet.Row, parquetRows)}
	defer r.explain(&err)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if r.file, err = parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return nil, err
	}
	tree := parquetTree{elements: r.file.Metadata().Schema, def: def}
	r.root, err = tree.read()
	r.groups, r.cursor = r.file.RowGroups(), make(parquetCursor, tree.leaves)
	return r, err
}

// explain also takes the panics with which the library meets some damage. It must be deferred directly.
func (r *parquetReader) explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged: %v", cause)
	}
	if *err != nil && *err != io.EOF { //nolint:errorlint // only the bare EOF is a proper end
		*err = fmt.Errorf("cannot read it as Parquet: %w", *err)
	}
}

func (r *parquetReader) fraction() float64 {
	return float64(r.done) / float64(max(r.file.NumRows(), 1))
}

func (r *parquetReader) Read(p []byte) (int, error) {
	for r.lines.Len() == 0 && r.end == nil {
		r.end = r.decode()
	}
	if r.lines.Len() == 0 {
		return 0, r.end
	}
	return r.lines.Read(p)
}

func (r *parquetReader) decode() (err error) {
	defer r.explain(&err)
	switch {
	case r.group != nil:
	case len(r.groups) > 0:
		r.group, r.groups = r.groups[0].Rows(), r.groups[1:]
	case r.done != r.file.NumRows():
		return fmt.Errorf("it is damaged: it claims %d rows, and holds %d", r.file.NumRows(), r.done)
	default:
		return io.EOF
	}
	n, err := r.group.ReadRows(r.rows)
	for _, row := range r.rows[:n] {
		r.cursor.reset(row)
		r.lines.Write(append(r.root.appendValue(r.lines.AvailableBuffer(), r.cursor), '\n'))
		r.done++
	}
	if errors.Is(err, io.EOF) {
		err, r.group = r.group.Close(), nil
	}
	return err
}
