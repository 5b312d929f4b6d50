package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/table"
)

// pieceBytes bounds one write, so that a deadline for each lets a slow client finish, and a piece is hashed and sent
// while it is in the cache.
const pieceBytes = 256 << 10

// A Writer writes one archive. It is whole once Close has returned nil.
type Writer struct {
	tar   *tar.Writer
	taken time.Time
	sums  []byte
}

// NewWriter begins an archive with its header.
func NewWriter(to io.Writer, header Header) (*Writer, error) {
	header.Format, header.StorageFormat = formatVersion, codec.Version
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // configs come back byte for byte, once compacted
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(header); err != nil {
		return nil, err
	}
	w := &Writer{tar: tar.NewWriter(to), taken: header.Taken}
	return w, w.addText(headerName, text.Bytes())
}

// Add writes one file of a table that the header names.
func (w *Writer) Add(tableName string, file table.ImageFile) error {
	file.Name = tablesDir + tableName + "/" + file.Name
	return w.add(file)
}

// Close writes the closing entry.
func (w *Writer) Close() error {
	if err := w.addText(sumsName, w.sums); err != nil {
		return err
	}
	return w.tar.Close()
}

// Abort tells the archive's reader why no more follows, if that is possible: not in the middle of a file.
func (w *Writer) Abort(cause error) {
	if w.addText(errorName, []byte(cause.Error())) == nil {
		_ = w.tar.Flush() // the archive lacks its end either way
	}
}

func (w *Writer) addText(name string, text []byte) error {
	return w.add(table.ImageFile{Name: name, Size: int64(len(text)), Write: func(to io.Writer) error {
		_, err := to.Write(text)
		return err
	}})
}

func (w *Writer) add(file table.ImageFile) error {
	entry := &tar.Header{Typeflag: tar.TypeReg, Name: file.Name, Size: file.Size, Mode: 0o600, ModTime: w.taken}
	if err := w.tar.WriteHeader(entry); err != nil {
		return err
	}
	sum := sha256.New()
	if err := file.Write(inPieces{io.MultiWriter(sum, w.tar)}); err != nil {
		return err
	}
	w.sums = appendSum(w.sums, sum, file.Name)
	return nil
}

// appendSum adds a line to the closing entry, as sha256sum prints it.
func appendSum(sums []byte, sum hash.Hash, name string) []byte {
	return fmt.Appendf(sums, "%x  %s\n", sum.Sum(nil), name)
}

type inPieces struct{ to io.Writer }

func (p inPieces) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		n, err := p.to.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
