package ingest

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gamay-db/gamay/ingest/internal/avro"
	"github.com/gamay-db/gamay/ingest/internal/csvfile"
	"github.com/gamay-db/gamay/ingest/internal/flatten"
	"github.com/gamay-db/gamay/schema"
)

// FileAsJSON returns a JSON, CSV or Avro file, which may be compressed with gzip, as the body of a push. config is
// Pinot's batchConfigMapStr. An error, here or from the body, is a fault of the file or the config, or wraps r's own.
//
// A CSV or Avro file that can seek is read through once first, so that a fault in its structure applies none of it.
func FileAsJSON(r io.Reader, config map[string]string, def *schema.Definition) (io.Reader, error) {
	format := strings.ToLower(config["inputFormat"])
	switch format {
	case "json", "csv", "avro", "gzipped_avro":
	case "":
		return nil, errors.New("inputFormat is missing; it is json, csv or avro")
	default:
		return nil, fmt.Errorf("inputFormat: %q is not supported; json, csv and avro are", config["inputFormat"])
	}
	if file, ok := r.(io.Seeker); ok && format != "json" {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			body, err := openFile(r, format, config, def)
			if err == nil {
				_, err = io.Copy(io.Discard, &boundedReader{body, maxFileBytes})
			}
			if err == nil {
				_, err = file.Seek(start, io.SeekStart)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return openFile(r, format, config, def)
}

func openFile(r io.Reader, format string, config map[string]string, def *schema.Definition) (io.Reader, error) {
	in := bufio.NewReader(r)
	if startsWith(in, "\x1f\x8b") {
		plain, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("cannot read the file as gzip: %w", err)
		}
		in = bufio.NewReader(&boundedReader{plain, maxFileBytes})
	}
	for magic, name := range binaryFormats {
		if startsWith(in, magic) && (magic != avro.Magic || !strings.HasSuffix(format, "avro")) {
			return nil, fmt.Errorf("the file is %s, and inputFormat says %s", name, format)
		}
	}
	if strings.HasSuffix(format, "avro") {
		return avro.ReadFile(in, avro.Form(def.Debezium.Disabled))
	}
	var text io.Reader = in
	if startsWith(in, "\xff\xfe") || startsWith(in, "\xfe\xff") || startsWith(in, "\xef\xbb\xbf") {
		text = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	if format == "json" {
		return text, nil
	}
	return csvfile.Read(text, config, flatten.Inputs(def))
}

// binaryFormats are what people send by mistake, by their first bytes.
var binaryFormats = map[string]string{
	avro.Magic: "Avro", "PAR1\x15": "Parquet", "PK\x03\x04": "a ZIP archive or a spreadsheet", "\xd0\xcf\x11\xe0": "a spreadsheet",
}

func startsWith(in *bufio.Reader, magic string) bool {
	start, _ := in.Peek(len(magic)) // a failure comes again with the next read
	return string(start) == magic
}

// maxFileBytes bounds the work that a small, densely packed file can cause before a push's own limit sees any of it.
const maxFileBytes = 8 << 30

type boundedReader struct {
	io.Reader
	left int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return n, fmt.Errorf("the file unpacks to more than %d GiB; send it in parts", maxFileBytes>>30)
	}
	return n, err
}
