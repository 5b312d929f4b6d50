package layout

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

const module = "github.com/gamay-db/gamay/"

// layers lists the module from the top. A package may import only from lower lines, so those on one line are
// strangers. "dir/..." stands for dir and everything under it, and those may import each other.
var layers = [][]string{
	{"cmd/gamay", "internal/layout", "internal/format", "internal/dist", "deploy/local"},
	{"internal/quickstart", "internal/mirror", "internal/shell", "internal/load"},
	{"internal/client"},
	{"internal/web", "examples"},
	{"internal/web/console"},
	{"internal/access", "internal/metrics", "internal/verify/..."},
	{"internal/cluster/clustertest", "internal/cluster/replicatest"},
	{"internal/cluster"},
	{"internal/cluster/route", "internal/cluster/host", "internal/cluster/control"},
	{"internal/cluster/peer", "internal/cluster/checkpoint", "internal/cluster/registry"},
	{"internal/cluster/state", "internal/cluster/deepstore", "internal/cluster/kv"},
	{"internal/broker/..."},
	{"internal/server"},
	{"internal/service/..."},
	{"internal/define", "internal/backup"},
	{"internal/catalog", "internal/materialized"},
	{"internal/ingest/...", "internal/query/..."},
	{"internal/table/...", "internal/pg"},
	{"internal/upsert/..."},
	{"internal/segment/..."},
	{"internal/index"},
	{"internal/infer"},
	{"internal/sql/..."},
	{"internal/checksum"},
	{"internal/jsonpath"},
	{"internal/schema/..."},
	{"internal/column/...", "internal/refusal", "internal/datadir"},
	{"internal/vector/...", "internal/simd", "internal/vfs/...", "internal/codec", "internal/suggest", "internal/bug", "internal/turn", "internal/machine"},
}

var moduleRoot = os.DirFS("../..")

func TestImportsPointDown(t *testing.T) {
	for _, problem := range check(t, moduleRoot) {
		t.Error(problem)
	}
}

func TestEveryLayerExists(t *testing.T) {
	for _, pattern := range slices.Concat(layers...) {
		if files, _ := fs.Glob(moduleRoot, strings.TrimSuffix(pattern, "/...")+"/*.go"); len(files) == 0 {
			t.Errorf("layers names %s, which has no Go files", pattern)
		}
	}
}

// `go install` refuses a module that has a replace directive.
func TestNoModuleIsReplaced(t *testing.T) {
	directive := regexp.MustCompile(`(?m)^\s*replace\b.*`)
	for _, name := range []string{"go.mod", "test/go.mod"} {
		if line := directive.Find(read(t, moduleRoot, name)); line != nil {
			t.Errorf("%s has %q", name, line)
		}
	}
}

func TestCheckFindsEachKindOfProblem(t *testing.T) {
	for _, c := range []struct{ file, imports, want string }{
		{"internal/ingest/a.go", module + "internal/schema", ""},
		{"internal/query/a.go", module + "internal/query/internal/plan", ""},
		{"internal/schema/a_test.go", module + "internal/ingest", ""},
		{"internal/schema/a.go", module + "internal/ingest", "internal/schema/a.go imports internal/ingest, which is not below it"},
		{"internal/query/internal/plan/a.go", module + "internal/ingest", "internal/query/internal/plan/a.go imports internal/ingest, which is not below it"},
		{"internal/querying/a.go", "fmt", "internal/querying has no place in layers"},
		{"internal/schema/a_test.go", "C", "internal/schema/a_test.go uses cgo"},
	} {
		tree := fstest.MapFS{c.file: {Data: fmt.Appendf(nil, "package p\nimport %q", c.imports)}}
		if got := strings.Join(check(t, tree), "; "); got != c.want {
			t.Errorf("%s importing %s: got %q, want %q", c.file, c.imports, got, c.want)
		}
	}
}

// check reads the source and not `go list`, so that it sees the files of every platform and build tag. Tests may
// import upward, to try a package inside the whole.
func check(t *testing.T, root fs.FS) (problems []string) {
	for _, file := range goFiles(t, root) {
		home, depth := place(path.Dir(file))
		if home == "" {
			problems = append(problems, path.Dir(file)+" has no place in layers")
			continue
		}
		for _, imported := range imports(t, root, file) {
			if imported == "C" {
				problems = append(problems, file+" uses cgo")
			}
			target, ours := strings.CutPrefix(imported, module)
			if !ours || strings.HasSuffix(file, "_test.go") {
				continue
			}
			if targetHome, targetDepth := place(target); targetHome != home && targetDepth <= depth {
				problems = append(problems, fmt.Sprintf("%s imports %s, which is not below it", file, target))
			}
		}
	}
	return slices.Compact(problems)
}

// place returns the pattern that covers a package, and its line in layers.
func place(pkg string) (pattern string, depth int) {
	for depth, layer := range layers {
		for _, pattern := range layer {
			if dir, tree := strings.CutSuffix(pattern, "/..."); pkg == dir || tree && strings.HasPrefix(pkg, dir+"/") {
				return pattern, depth
			}
		}
	}
	return "", -1
}

func goFiles(t *testing.T, root fs.FS) (files []string) {
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := entry.Name()
		if entry.IsDir() {
			_, noModule := fs.Stat(root, name+"/go.mod")
			if noModule == nil || base[0] == '.' || base == "testdata" || base == "node_modules" {
				return fs.SkipDir
			}
		} else if path.Ext(base) == ".go" {
			files = append(files, name)
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d Go files: %v", len(files), err)
	}
	return files
}

func read(t *testing.T, root fs.FS, file string) []byte {
	text, err := fs.ReadFile(root, file)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func parse(t *testing.T, root fs.FS, file string, mode parser.Mode) *ast.File {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, read(t, root, file), mode)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func imports(t *testing.T, root fs.FS, file string) (paths []string) {
	for _, spec := range parse(t, root, file, parser.ImportsOnly).Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, imported)
	}
	return paths
}
