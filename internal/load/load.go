package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/schema"
)

// Options says where rows go, and how files are read.
type Options struct {
	Table string
	client.PushOptions
	Config   map[string]string // as ingest.OpenFile takes it, or with the inputFormat parquet
	Skip     int64             // how many rows to pass over at the start of the first file
	Stdin    io.Reader         // the file called "-"
	Progress func(Progress)
}

// Progress is how far one pass over a file has come.
type Progress struct {
	File     string
	Checking bool
	Rows     int64
	Fraction float64 // negative if the file's size is not known
}

// A Report says what became of a file's rows.
type Report struct {
	File               string
	Accepted, Rejected int64
	Reasons            []string // of early rejections, each after its place in the file
	Warnings           []string

	Done   int64 // the rows from the file's start that were skipped, accepted or rejected
	Unsure int64 // the rows after those, which were sent and got no answer
}

// A loader is one run.
type loader struct {
	Options
	server *client.Client
	def    *schema.Definition

	batchBytes    int   // the most that the server is thought to take
	rejectedSoFar int64 // by the table, when it was last asked
}

// Run loads files in order, and returns a report on each that it began. Files that can be read twice are first read
// through, so that a fault in any of them loads nothing. When ctx ends, the batch that is under way is finished.
func Run(ctx context.Context, server *client.Client, paths []string, o Options) (reports []*Report, err error) {
	l := &loader{Options: o, server: server, batchBytes: mostBatchBytes}
	if l.def, err = server.Definition(ctx, o.Table); err != nil {
		return nil, err
	}
	if _, err := server.Push(ctx, o.Table, nil, o.PushOptions); err != nil { // a refusal should not wait for the files
		return nil, err
	}
	for _, path := range paths {
		if err := l.check(ctx, path); err != nil {
			return nil, describe(path, err)
		}
	}
	before, err := server.Rejected(ctx, o.Table)
	if err != nil {
		return nil, err
	}
	l.rejectedSoFar = before.Total
	for _, path := range paths {
		report := &Report{File: nameOf(path), Done: l.Skip}
		reports = append(reports, report)
		if err := l.load(ctx, path, report); err != nil {
			return reports, describe(path, err)
		}
		l.Skip = 0
	}
	return reports, nil
}

func nameOf(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func describe(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == path {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", nameOf(path), err)
}

func (l *loader) check(ctx context.Context, path string) error {
	if path == "-" {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder; name its files, as in folder/*.csv")
	case !info.Mode().IsRegular():
		return nil
	}
	progress := Progress{File: path, Checking: true}
	_, err = l.pass(ctx, path, 0, func(b *batch) error {
		progress.Rows, progress.Fraction = progress.Rows+int64(len(b.rows)), b.fraction
		l.Progress(progress)
		return nil
	})
	return err
}

func (l *loader) load(ctx context.Context, path string, report *Report) (err error) {
	report.Warnings, err = l.pass(ctx, path, l.Skip, func(b *batch) error {
		err := l.send(ctx, b, report)
		l.Progress(Progress{File: report.File, Rows: report.Done, Fraction: b.fraction})
		return err
	})
	return err
}

// pass hands a file's rows to take, in batches. It does not wait for its reader, which a pipe may hold for ever.
func (l *loader) pass(ctx context.Context, path string, skip int64, take func(*batch) error) (warnings []string, err error) {
	q := newQueue()
	defer q.abandon(context.Canceled)
	defer context.AfterFunc(ctx, func() { q.abandon(ctx.Err()) })()
	var found []string // the reader's until it has finished
	go func() {
		file, err := open(path, l.Stdin, l.Config, l.def)
		if err == nil {
			defer file.close()
			err = file.copyTo(q, skip)
			found = file.Warnings()
		}
		q.finish(err)
	}()
	for b := new(batch); ctx.Err() == nil; {
		if b, err = q.take(b); err == io.EOF { //nolint:errorlint // only the bare EOF is a proper end
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if err := take(b); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}
