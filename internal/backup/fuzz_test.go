package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/table"
)

// The input is read both as an archive, and as the entries of one whose checksums are all right.
func FuzzArchive(f *testing.F) {
	const header = `{"format":1,"storageFormat":1,"taken":"2024-02-29T00:00:00Z","views":{"v":{"statement":"x"}},` +
		`"tables":{"t":{"config":{"a":1},"rows":2,"pause":{"comment":"x"},"positions":[{"topic":"a","offset":3}]}}}`
	f.Add([]byte(header + "|tables/t/" + segmentName + "|rows|tables/t/manifest|state"))
	f.Add(forge(tar.TypeReg, headerName, header, "tables/t/manifest", "state"))
	f.Fuzz(func(t *testing.T, input []byte) {
		wantRefusedOrKeptByACopy(t, input)
		entries := append([]string{headerName}, strings.Split(string(input), "|")...)
		for i := 2; i < len(entries); i += 2 {
			if tar.NewWriter(io.Discard).WriteHeader(&tar.Header{Name: entries[i], Typeflag: tar.TypeReg, Size: 1}) != nil {
				return
			}
		}
		wantRefusedOrKeptByACopy(t, forge(tar.TypeReg, entries[:len(entries)&^1]...))
	})
}

func wantRefusedOrKeptByACopy(t *testing.T, archive []byte) {
	want, err := contents(archive)
	if err != nil {
		if _, worded := errors.AsType[*Error](err); !worded {
			t.Fatal(err)
		}
		return
	}
	var copied bytes.Buffer
	r := must(NewReader(bytes.NewReader(archive)))
	w, err := NewWriter(&copied, r.Header)
	if err != nil {
		return // a time that JSON or tar cannot hold
	}
	err = r.EachFile(func(tableName, name string) error {
		if _, listed := r.Header.Tables[tableName]; !listed || !table.IsImageFile(name) {
			t.Fatalf("%q of %q was handed out", name, tableName)
		}
		return w.Add(tableName, file(name, string(must(io.ReadAll(r)))))
	})
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := contents(copied.Bytes()); err != nil || strings.TrimPrefix(got, "null") != strings.TrimPrefix(want, "null") {
		t.Fatalf("%q became %q, %v", want, got, err)
	}
}
