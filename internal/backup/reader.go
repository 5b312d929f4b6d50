package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	mostHeaderBytes = 256 << 20
	mostErrorBytes  = 4 << 10
	tarBlock        = 512
)

// A Reader reads one archive, which may be compressed by gzip. Each failure of its own is an *Error.
type Reader struct {
	Header Header

	source io.Reader
	tar    *tar.Reader
	entry  string // that is being read
	sum    hash.Hash
	sums   []byte // of the entries before it
	seen   map[string]bool
}

// NewReader reads as far as the header.
func NewReader(from io.Reader) (*Reader, error) {
	buffered := bufio.NewReader(from)
	r := &Reader{source: buffered, sum: sha256.New(), seen: map[string]bool{}}
	start, err := buffered.Peek(2)
	if string(start) == "\x1f\x8b" {
		r.source, err = gzip.NewReader(buffered)
	}
	var first *tar.Header
	if err == nil {
		r.tar = tar.NewReader(r.source)
		first, err = r.tar.Next()
	}
	switch {
	case err != nil && !isEnd(err) && !errors.Is(err, tar.ErrHeader):
		return nil, r.explain(err)
	case err != nil || first.Name != headerName || first.Size > mostHeaderBytes:
		return nil, errorf("this is not a backup of Gamay, which is a tar file that begins with %s", headerName)
	}
	r.entry = headerName
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) readHeader() error {
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	var compact bytes.Buffer // as the catalog holds its texts
	h := &r.Header
	if err = json.Compact(&compact, text); err == nil {
		err = json.Unmarshal(compact.Bytes(), h)
	}
	switch {
	case h.Format > formatVersion || h.StorageFormat > codec.Version:
		return errorf("the backup is from a later release: it has archive format %d and storage format %d, and this release reads up to %d and %d",
			h.Format, h.StorageFormat, formatVersion, codec.Version)
	case err != nil:
		return errorf("the backup is damaged: %s: %w", headerName, err)
	case h.Format < 1 || h.StorageFormat < 1:
		return errorf("the backup is damaged: %s has no format version", headerName)
	}
	return nil
}

// EachFile calls visit for each file, which Read meanwhile gives. Its table is one of the header's, and its name one that
// table.IsImageFile allows. Only a result of nil says that the files were good.
func (r *Reader) EachFile(visit func(tableName, file string) error) error {
	for {
		tableName, file, err := r.next()
		if err == io.EOF { //nolint:errorlint // only the bare EOF is a proper end
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(tableName, file); err != nil {
			return err
		}
	}
}

func (r *Reader) next() (tableName, file string, err error) {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return "", "", err
	}
	r.sums = appendSum(r.sums, r.sum, r.entry)
	next, err := r.tar.Next()
	if err != nil {
		return "", "", r.explain(err)
	}
	r.entry = next.Name
	r.sum.Reset()
	path, inTables := strings.CutPrefix(next.Name, tablesDir)
	tableName, file, _ = strings.Cut(path, "/")
	switch _, listed := r.Header.Tables[tableName]; {
	case next.Name == sumsName:
		return "", "", r.finish(next.Size)
	case next.Name == errorName:
		cause, _ := io.ReadAll(io.LimitReader(r, mostErrorBytes)) // a part of it is better than none
		return "", "", errorf("the server could not finish the backup: %s", cause)
	case !inTables || !listed || !table.IsImageFile(file) || next.Typeflag != tar.TypeReg || r.seen[next.Name]:
		return "", "", errorf("the backup is damaged: the entry %s does not belong in it", vector.Excerpt(next.Name))
	}
	r.seen[next.Name] = true
	return tableName, file, nil
}

func (r *Reader) Read(dst []byte) (int, error) {
	n, err := r.tar.Read(dst)
	r.sum.Write(dst[:n])
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare EOF is a proper end
		err = r.explain(err)
	}
	return n, err
}

// finish holds the closing entry to what was read, and wants tar's end after it and nothing else.
func (r *Reader) finish(size int64) error {
	stored, err := io.ReadAll(io.LimitReader(r, int64(len(r.sums))+1))
	if err != nil {
		return err
	}
	for line := range bytes.Lines(r.sums) {
		var matches bool
		if stored, matches = bytes.CutPrefix(stored, line); !matches {
			_, name, _ := strings.Cut(strings.TrimSpace(string(line)), "  ")
			return errorf("the backup is damaged: %s fails its checksum, or a file before it is missing", name)
		}
	}
	if len(stored) > 0 {
		return errorf("the backup is damaged: it lacks a file that %s lists", sumsName)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header.Tables)) {
		if !r.seen[tablesDir+name+"/"+table.ManifestName] {
			return errorf("the backup is damaged: it lacks the files of table %s", vector.Excerpt(name))
		}
	}
	switch zeros, err := io.Copy(onlyZeros{}, r.source); {
	case err != nil:
		return r.explain(err)
	case zeros < -size&(tarBlock-1)+2*tarBlock:
		return r.explain(io.ErrUnexpectedEOF)
	}
	return io.EOF
}

type onlyZeros struct{}

func (onlyZeros) Write(data []byte) (int, error) {
	if len(bytes.TrimLeft(data, "\x00")) > 0 {
		return 0, errors.New("something follows its end")
	}
	return len(data), nil
}

// isEnd reports a source that simply has no more. One that broke says why, in an error that wraps these.
func isEnd(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF } //nolint:errorlint // see above

func (r *Reader) explain(err error) error {
	switch {
	case isEnd(err):
		return errorf("the backup is cut off: it ends at %s", r.entry)
	case errors.Is(err, tar.ErrHeader):
		return errorf("the backup is damaged: no entry of a tar file follows %s", r.entry)
	}
	return errorf("cannot read the backup: %w", err)
}

// Check reads a whole archive, and returns its header and the bytes of each table's files if it is good.
func Check(from io.Reader) (*Header, map[string]int64, error) {
	r, err := NewReader(from)
	if err != nil {
		return nil, nil, err
	}
	sizes, buffer := map[string]int64{}, make([]byte, 64<<10)
	err = r.EachFile(func(tableName, _ string) error {
		size, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, buffer) // alone it would read in small pieces
		sizes[tableName] += size
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return &r.Header, sizes, nil
}
