package layout

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const promisedFile = "testdata/exports.txt"

var update = flag.Bool("update", false, "write the exports to "+promisedFile)

// What a package outside internal exports is a promise to other modules: a released line may never leave the file.
func TestExportsAreThePromisedOnes(t *testing.T) {
	exported := exports(t, moduleRoot)
	if *update {
		if err := os.WriteFile(promisedFile, []byte(strings.Join(exported, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(promisedFile)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range promised {
		if !slices.Contains(exported, line) {
			t.Errorf("gone or changed, which breaks a program that uses it: %s", line)
		}
	}
	for _, line := range exported {
		if !slices.Contains(promised, line) {
			t.Errorf("new; move it under internal, or promise it for good with -update: %s", line)
		}
	}
}

func TestExportsListsWhatAnotherModuleCanName(t *testing.T) {
	source := &fstest.MapFile{Data: []byte(`package p
		const A, b = 1, 2
		var V int
		type S struct { X, y int; *Embedded }
		type I interface { M(name string) error }
		type Alias = other.Type
		type hidden struct { X int }
		func F(a, b int, rest ...string) (n int, err error)
		func (s *S) M()
		func (s S) m()
		func (hidden) M()`)}
	got := exports(t, fstest.MapFS{"p/a.go": source, "p/a_test.go": source, "p/internal/q/a.go": source})
	want := []string{
		"p.A const", "p.Alias = other.Type", "p.F(int, int, ...string) (int, error)", "p.I interface", "p.I.M(string) (error)",
		"p.S struct", "p.S embeds *Embedded", "p.S.M() on *S", "p.S.X int", "p.V var int",
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

// exports returns a sorted line for each exported name, with its type as the source spells it.
func exports(t *testing.T, root fs.FS) (lines []string) {
	for _, file := range goFiles(t, root) {
		if strings.HasSuffix(file, "_test.go") || slices.Contains(strings.Split(file, "/"), "internal") {
			continue
		}
		parsed := parse(t, root, file, parser.SkipObjectResolution)
		if parsed.Name.Name == "main" {
			continue
		}
		for _, decl := range parsed.Decls {
			for _, line := range describe(decl) {
				lines = append(lines, path.Dir(file)+"."+line)
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func describe(decl ast.Decl) (lines []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if !decl.Name.IsExported() {
			return nil
		} else if decl.Recv == nil {
			return []string{decl.Name.Name + signature(decl.Type)}
		}
		receiver := types.ExprString(decl.Recv.List[0].Type)
		if owner := strings.TrimPrefix(receiver, "*"); token.IsExported(owner) {
			return []string{fmt.Sprintf("%s.%s%s on %s", owner, decl.Name, signature(decl.Type), receiver)}
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				kind := " " + decl.Tok.String()
				if spec.Type != nil {
					kind += " " + types.ExprString(spec.Type)
				}
				lines = append(lines, exportedNames("", spec.Names, kind)...)
			case *ast.TypeSpec:
				if spec.Name.IsExported() {
					lines = append(lines, describeType(spec)...)
				}
			}
		}
	}
	return lines
}

func describeType(spec *ast.TypeSpec) (lines []string) {
	name := spec.Name.Name
	if spec.Assign.IsValid() {
		return []string{name + " = " + types.ExprString(spec.Type)}
	}
	var members *ast.FieldList
	switch t := spec.Type.(type) {
	case *ast.StructType:
		lines, members = []string{name + " struct"}, t.Fields
	case *ast.InterfaceType:
		lines, members = []string{name + " interface"}, t.Methods
	default:
		return []string{name + " " + types.ExprString(t)}
	}
	for _, member := range members.List {
		kind := " " + types.ExprString(member.Type)
		if member.Names == nil {
			lines = append(lines, name+" embeds"+kind)
		} else if function, ok := member.Type.(*ast.FuncType); ok {
			kind = signature(function)
		}
		lines = append(lines, exportedNames(name+".", member.Names, kind)...)
	}
	return lines
}

func exportedNames(before string, names []*ast.Ident, after string) (lines []string) {
	for _, name := range names {
		if name.IsExported() {
			lines = append(lines, before+name.Name+after)
		}
	}
	return lines
}

// signature leaves out the names of parameters, which are free to change.
func signature(function *ast.FuncType) string {
	list := func(fields *ast.FieldList) string {
		var kinds []string
		for _, field := range fields.List {
			kinds = append(kinds, slices.Repeat([]string{types.ExprString(field.Type)}, max(len(field.Names), 1))...)
		}
		return "(" + strings.Join(kinds, ", ") + ")"
	}
	if function.Results == nil {
		return list(function.Params)
	}
	return list(function.Params) + " " + list(function.Results)
}
