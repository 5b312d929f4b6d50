package catalog

import (
	"crypto/rand"
	"errors"
)

// spareSuffix ends the name of a file that holds nothing but the room for one more copy of the catalog. Without it a
// table could not be deleted from a disk that is full to the last byte.
const spareSuffix = ".spare"

// sparePage is the step in which the spare grows.
const sparePage = 4096

// findSpare notes the size of the spare that an earlier process has left.
func (f *File) findSpare() {
	text, _ := f.fs.ReadFile(f.path + spareSuffix) // one that cannot be read is made again
	f.spare = len(text)
}

// keepSpare makes the spare as large as the catalog, if it can. Else the next update tries again.
func (f *File) keepSpare() {
	if f.spare >= f.size {
		return
	}
	filling := make([]byte, (f.size+sparePage-1)/sparePage*sparePage)
	_, _ = rand.Read(filling) // which never fails; zeros would take no room where files are compressed
	file, err := f.fs.Create(f.path + spareSuffix)
	if err != nil {
		return
	}
	n, err := file.Write(filling)
	if f.spare = n; errors.Join(err, file.Close()) != nil {
		f.spare = min(n, f.size-1)
	}
}

// spendSpare gives up the spare's room for a text, if the catalog that this replaces will leave as much behind.
func (f *File) spendSpare(text []byte) bool {
	if f.spare == 0 || len(text) > f.size || f.fs.Remove(f.path+spareSuffix) != nil {
		return false
	}
	f.spare = 0
	return true
}
