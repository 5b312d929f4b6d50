package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const segmentName = "0000000000000007.segment"

func file(name, text string) table.ImageFile {
	return table.ImageFile{Name: name, Size: int64(len(text)), Write: func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

func sample(t *testing.T, end func(*Writer) error) []byte {
	var archive bytes.Buffer
	w := must(NewWriter(&archive, Header{Taken: time.Unix(1e9, 0), Tables: map[string]Table{"t": {Config: json.RawMessage(`{"a":["<b> c"]}`)}}}))
	if err := errors.Join(w.Add("t", file(segmentName, "rows")), w.Add("t", file("manifest", "state")), end(w)); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

// contents returns all that a reader hands out.
func contents(archive []byte) (string, error) {
	r, err := NewReader(bytes.NewReader(archive))
	if err != nil {
		return "", err
	}
	all := string(r.Header.Tables["t"].Config)
	err = r.EachFile(func(tableName, file string) error {
		text, err := io.ReadAll(r)
		all += fmt.Sprintf(" %s/%s=%s", tableName, file, text)
		return err
	})
	return all, err
}

const sampleContents = `{"a":["<b> c"]} t/` + segmentName + "=rows t/manifest=state"

func wantRefusal(t *testing.T, archive []byte, text string) {
	t.Helper()
	_, _, err := Check(bytes.NewReader(archive))
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a refusal that says %q", err, text)
	}
}

func TestAnArchiveReadsBackPlainPaddedOrCompressed(t *testing.T) {
	plain := sample(t, (*Writer).Close)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write(plain))
	must(0, zipper.Close())
	for _, archive := range [][]byte{plain, append(bytes.Clone(plain), make([]byte, 9000)...), zipped.Bytes()} {
		if got, err := contents(archive); got != sampleContents || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
	wantRefusal(t, zipped.Bytes()[:zipped.Len()-1], "cut off")
	wantRefusal(t, append(bytes.Clone(plain), plain...), "something follows its end")
}

func TestNoPartOfAnArchivePassesForTheWhole(t *testing.T) {
	whole := sample(t, (*Writer).Close)
	for end := range whole {
		wantRefusal(t, whole[:end], map[bool]string{true: "not a backup", false: "cut off"}[end < tarBlock])
	}
	wantRefusal(t, sample(t, func(w *Writer) error { w.Abort(errors.New("the disk broke")); return nil }), "could not finish the backup: the disk broke")
}

func TestAFlippedBitIsRefusedOrInPadding(t *testing.T) {
	whole := sample(t, (*Writer).Close)
	for at := range whole {
		damaged := bytes.Clone(whole)
		damaged[at] ^= 1 << (at % 8)
		const checksumAt = 148 // where tar pads an entry's checksum, with zeros or spaces alike
		padding := whole[at] == 0 || at%tarBlock >= checksumAt && at%tarBlock < checksumAt+8
		if got, err := contents(damaged); err == nil && (got != sampleContents || !padding) {
			t.Errorf("with byte %d flipped: got %q", at, got)
		}
	}
}

// forge writes entries, given as names and texts in turn, and then their true checksums.
func forge(kind byte, entries ...string) []byte {
	var archive bytes.Buffer
	w, sums := tar.NewWriter(&archive), ""
	add := func(kind byte, name, text string) {
		must(0, w.WriteHeader(&tar.Header{Typeflag: kind, Name: name, Size: int64(len(text))}))
		must(io.WriteString(w, text))
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(text)), name)
	}
	add(tar.TypeReg, entries[0], entries[1])
	for i := 2; i < len(entries); i += 2 {
		add(kind, entries[i], entries[i+1])
	}
	add(tar.TypeReg, sumsName, sums)
	must(0, w.Close())
	return archive.Bytes()
}

func TestOnlyTheFilesOfListedTablesAreHandedOut(t *testing.T) {
	const header = `{"format":1,"storageFormat":1,"tables":{"t":{}}}`
	if _, err := contents(forge(tar.TypeReg, headerName, header, "tables/t/manifest", "")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		"../manifest", "/tables/t/manifest", "tables/../manifest", "tables/t/../../lock", "tables/t/sub/manifest", "tables/u/manifest",
		"tables/t/0000000000000000.log", "tables/t/7.segment", "catalog.json", headerName,
	} {
		wantRefusal(t, forge(tar.TypeReg, headerName, header, name, "x"), "does not belong")
	}
	wantRefusal(t, forge(tar.TypeSymlink, headerName, header, "tables/t/manifest", ""), "does not belong")
	wantRefusal(t, forge(tar.TypeReg, headerName, header, "tables/t/manifest", "a", "tables/t/manifest", "b"), "does not belong")
	wantRefusal(t, forge(tar.TypeReg, headerName, header), `lacks the files of table "t"`)
	wantRefusal(t, forge(tar.TypeReg, "README", "text"), "not a backup")
	wantRefusal(t, forge(tar.TypeReg, headerName, `{}`), "no format version")
	wantRefusal(t, forge(tar.TypeReg, headerName, `{"format":2,"storageFormat":1,"tables":[]}`), "later release: it has archive format 2")
	wantRefusal(t, forge(tar.TypeReg, headerName, `{"format":1,"storageFormat":99}`), "storage format 99")
}
