package layout

import (
	"go/parser"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gamay-db/gamay/examples"
)

// Whatever another module can import is promised for good. That is examples.Files, which has to lie beside its files.
func TestOnlyTheExamplesCanBeImported(t *testing.T) {
	var _ fs.ReadFileFS = examples.Files
	if got := importable(t, moduleRoot); !slices.Equal(got, []string{"examples/examples.go"}) {
		t.Errorf("other modules can import %v: move what is new under internal", got)
	}
}

func TestImportableLeavesOutCommandsTestsAndInternals(t *testing.T) {
	library, command := &fstest.MapFile{Data: []byte("package p")}, &fstest.MapFile{Data: []byte("package main")}
	got := importable(t, fstest.MapFS{
		"p/a.go": library, "p/a_test.go": library, "p/internal/q/a.go": library, "internal/a.go": library,
		"internals/a.go": library, "cmd/a.go": command,
	})
	if !slices.Equal(got, []string{"internals/a.go", "p/a.go"}) {
		t.Errorf("got %v", got)
	}
}

func importable(t *testing.T, root fs.FS) []string {
	return slices.DeleteFunc(goFiles(t, root), func(file string) bool {
		return strings.HasSuffix(file, "_test.go") || slices.Contains(strings.Split(path.Dir(file), "/"), "internal") ||
			parse(t, root, file, parser.PackageClauseOnly).Name.Name == "main"
	})
}
