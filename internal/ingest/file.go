package ingest

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/schema"
)

// FileAsJSON returns a JSON, CSV or Avro file, which may be compressed with gzip, as the body of a push. config is
// Pinot's batchConfigMapStr. An error, here or from the body, is a fault of the file or the config, or wraps r's own.
//
// A CSV or Avro file that can seek is read through once first, so that a fault in its structure or size applies none of it.
func FileAsJSON(r io.Reader, config map[string]string, def *schema.Definition, limit int64) (io.Reader, error) {
	format, err := formatOf(config)
	if err != nil {
		return nil, err
	} else if format == "" {
		return nil, errors.New("inputFormat is missing; it is json, csv or avro")
	}
	if file, ok := r.(io.Seeker); ok && format != "json" {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			body, err := openAsBody(r, format, config, def, limit)
			if err == nil {
				_, err = io.Copy(io.Discard, body)
			}
			if err == nil {
				_, err = file.Seek(start, io.SeekStart)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return openAsBody(r, format, config, def, limit)
}

func formatOf(config map[string]string) (string, error) {
	switch format := strings.ToLower(config["inputFormat"]); format {
	case "", "json", "csv", "avro":
		return format, nil
	case "gzipped_avro":
		return "avro", nil
	case "parquet":
		return "", errors.New(`inputFormat: "parquet" is not supported here; gamay load reads it`)
	}
	return "", fmt.Errorf("inputFormat: %q is not supported; json, csv and avro are", config["inputFormat"])
}

func openAsBody(r io.Reader, format string, config map[string]string, def *schema.Definition, limit int64) (io.Reader, error) {
	in := bufio.NewReader(r)
	if startsWith(in, "\x1f\x8b") {
		plain, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("cannot read the file as gzip: %w", err)
		}
		in = bufio.NewReader(&boundedReader{plain, limit})
	}
	text, err := openText(in, format, config, def)
	if err != nil {
		return nil, err
	} else if format != "csv" {
		return &boundedReader{text, limit}, nil
	}
	file, err := openCSV(text, config, def)
	if err != nil {
		return nil, err
	}
	rows := jsontext.Lines(func(dst []byte) ([]byte, error) {
		row, err := file.Next()
		if row.Fault != nil {
			err = fmt.Errorf("line %d: %w", row.Line, row.Fault)
		}
		return append(dst, row.JSON...), err
	})
	return &boundedReader{rows, limit}, nil
}

const encodingKey = "recordReader.prop.encoding"

// openText returns a file in UTF-8, and an Avro file as JSON Lines.
func openText(in *bufio.Reader, format string, config map[string]string, def *schema.Definition) (io.Reader, error) {
	for magic, name := range binaryFormats {
		if startsWith(in, magic) && (magic != avro.Magic || format != "avro") {
			return nil, fmt.Errorf("the file is %s, not %s", name, cmp.Or(strings.ToUpper(format), "JSON or CSV"))
		}
	}
	if format == "avro" {
		return avro.ReadFile(in, avro.Form(def.Debezium.Disabled))
	}
	var decoder transform.Transformer = transform.Nop
	if name := config[encodingKey]; name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf("%s: expected a name such as windows-1252, shift_jis or utf-16le, found %q", encodingKey, name)
		}
		if encoding != unicode.UTF8 { // whose decoder would hide bad bytes
			decoder = encoding.NewDecoder()
		}
	}
	return transform.NewReader(in, unicode.BOMOverride(decoder)), nil
}

// binaryFormats are what people send by mistake, by their first bytes.
var binaryFormats = map[string]string{
	avro.Magic: "Avro", "PAR1\x15": "Parquet", "PK\x03\x04": "a ZIP archive or a spreadsheet", "\xd0\xcf\x11\xe0": "a spreadsheet",
	"\x28\xb5\x2f\xfd": "compressed with zstd", "\xfd7zXZ": "compressed with xz", "BZh91AY": "compressed with bzip2",
}

func startsWith(in *bufio.Reader, magic string) bool {
	start, _ := in.Peek(len(magic)) // a failure comes again with the next read
	return string(start) == magic
}

// ErrFileTooLarge is in the error of a file that has more than its limit of bytes, unpacked or as JSON.
var ErrFileTooLarge = errors.New("the file unpacks to more than the limit")

type boundedReader struct {
	io.Reader
	left int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return n, ErrFileTooLarge
	}
	return n, err
}
