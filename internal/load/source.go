package load

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
)

// Formats names the values of inputFormat.
var Formats = []string{"json", "csv", "parquet", "avro"}

var (
	formatByExtension = map[string]string{
		".json": "json", ".jsonl": "json", ".ndjson": "json", ".csv": "csv", ".tsv": "csv", ".tab": "csv", ".parquet": "parquet", ".avro": "avro",
	}
	formatByMagic = map[string]string{"PAR1\x15": "parquet", "Obj\x01": "avro"}
)

// A source is a file that is being read.
type source struct {
	*ingest.File
	hasLines bool
	fraction func() float64
	files    []*os.File
}

func open(path string, stdin io.Reader, config map[string]string, def *schema.Definition) (_ *source, err error) {
	s := &source{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	counted := &countingReader{Reader: stdin}
	s.fraction = counted.fraction
	var seekable *os.File
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		s.files, counted.Reader = append(s.files, file), file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			seekable, counted.size = file, info.Size()
		}
	}
	in := bufio.NewReaderSize(counted, 64<<10)
	if startsWith(in, "\x1f\x8b") {
		plain, err := gzip.NewReader(in)
		if err != nil {
			return nil, damagedGzip(err)
		}
		in, seekable = bufio.NewReaderSize(gzipReader{plain}, 64<<10), nil
	}
	format, err := formatOf(path, config["inputFormat"], in)
	if err != nil {
		return nil, err
	}
	s.hasLines = format != "parquet" && format != "avro"
	var text io.Reader = in
	config = maps.Clone(config)
	if config["inputFormat"] = format; format == "parquet" {
		config["inputFormat"], config["recordReader.prop.encoding"] = "json", ""
		if text, err = s.openParquet(seekable, in, def); err != nil {
			return nil, err
		}
	}
	s.File, err = ingest.OpenFile(text, config, def)
	return s, err
}

// formatOf trusts a binary file's own mark over its name. It gives "" for text that must speak for itself.
func formatOf(path, given string, in *bufio.Reader) (string, error) {
	if format := formatByExtension["."+strings.ToLower(given)]; format != "" {
		return format, nil
	} else if given != "" {
		return "", fmt.Errorf("inputFormat: expected one of %s, found %q", strings.Join(Formats, ", "), given)
	}
	for magic, format := range formatByMagic {
		if startsWith(in, magic) {
			return format, nil
		}
	}
	return formatByExtension[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))], nil
}

func startsWith(in *bufio.Reader, magic string) bool {
	start, _ := in.Peek(len(magic)) // a failure comes again with the next read
	return string(start) == magic
}

// openParquet copies a file that cannot seek, since Parquet is read from its end.
func (s *source) openParquet(file *os.File, in io.Reader, def *schema.Definition) (_ io.Reader, err error) {
	if file == nil {
		if file, err = os.CreateTemp("", "gamay-load-"); err != nil {
			return nil, fmt.Errorf("cannot copy it to the temporary folder, which TMPDIR names: %w", err)
		}
		s.files = append(s.files, file)
		if err := os.Remove(file.Name()); err != nil { // so that not even a crash leaves it behind
			return nil, err
		}
		if _, err := io.Copy(file, in); err != nil {
			return nil, err
		}
	}
	rows, err := newParquetReader(file, def)
	if err != nil {
		return nil, err
	}
	s.fraction = rows.fraction
	return rows, nil
}

func (s *source) close() {
	for _, file := range s.files {
		_ = file.Close() // it was only read
	}
}

// copyTo returns io.EOF once it has added every row after the first skip.
func (s *source) copyTo(q *queue, skip int64) error {
	for r := (row{}); ; {
		next, err := s.Next()
		if err == io.EOF && r.number < skip { //nolint:errorlint // only the bare EOF is a proper end
			return fmt.Errorf("it has %d rows, which is less than --skip", r.number)
		} else if err != nil {
			return err
		}
		if r.number, r.fault = r.number+1, next.Fault; s.hasLines {
			r.line, r.crowded = next.Line, next.Line == r.line
		}
		if r.number <= skip {
			continue
		}
		if err := q.add(r, next.JSON, s.fraction()); err != nil {
			return err
		}
	}
}

type countingReader struct {
	io.Reader
	read, size int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	return n, err
}

func (c *countingReader) fraction() float64 {
	if c.size == 0 {
		return -1
	}
	return float64(c.read) / float64(c.size)
}

// A gzipReader says that its errors are gzip's.
type gzipReader struct{ io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip file is cut short")
	}
	return fmt.Errorf("cannot read it as gzip: %w", err)
}
