package layout

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheTestsThatTheManualNamesExist(t *testing.T) {
	declaration, declared := regexp.MustCompile(`(?m)^func (Test\w+)\(`), map[string]bool{}
	for _, root := range []fs.FS{moduleRoot, os.DirFS("../../test")} {
		for _, file := range slices.DeleteFunc(goFiles(t, root), func(file string) bool { return !strings.HasSuffix(file, "_test.go") }) {
			for _, match := range declaration.FindAllSubmatch(read(t, root, file), -1) {
				declared[string(match[1])] = true
			}
		}
	}
	pages, _ := fs.Glob(moduleRoot, "docs/*.md")
	mentions := 0
	for _, page := range pages {
		for _, name := range regexp.MustCompile(`\bTest[A-Z]\w*`).FindAll(read(t, moduleRoot, page), -1) {
			if mentions++; !declared[string(name)] {
				t.Errorf("%s names %s, which does not exist", page, name)
			}
		}
	}
	if mentions == 0 {
		t.Error("the manual names no test")
	}
}
