package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestNoticesCoverTheLinkedPartsOfEachModule(t *testing.T) {
	root, tree := t.TempDir(), fstest.MapFS{}
	for _, name := range []string{"a/LICENSE.txt", "a/NOTICE", "a/license_test.go", "a/used/deep/x.go", "a/used/MIT-LICENSE", "a/unused/LICENSE", "b/x.go"} {
		tree[name] = &fstest.MapFile{Data: []byte("text of " + name)}
	}
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	a, b := &module{Path: "a", Version: "v1", Dir: filepath.Join(root, "a")}, &module{Path: "b", Version: "v2", Dir: filepath.Join(root, "b")}
	packages := []linked{{Dir: a.Dir, Module: a}, {Dir: filepath.Join(a.Dir, "used", "deep"), Module: a}, {Dir: root, Module: &module{Main: true}}}

	text, err := noticesOf(packages, "")
	got := regexp.MustCompile(`a v1: .*|text of .*`).FindAllString(string(text), -1)
	want := []string{"a v1: LICENSE.txt", "text of a/LICENSE.txt", "a v1: NOTICE", "text of a/NOTICE", "a v1: used/MIT-LICENSE", "text of a/used/MIT-LICENSE"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	standard := linked{Dir: filepath.Join(a.Dir, "used")}
	if text, err := noticesOf([]linked{standard}, a.Dir); err != nil || !strings.Contains(string(text), "Go: LICENSE.txt") {
		t.Errorf("a package of the standard library gave %s and %v", text, err)
	}
	if _, err := noticesOf(append(packages, linked{Dir: b.Dir, Module: b}), ""); err == nil || !strings.Contains(err.Error(), "b v2 has no licence") {
		t.Errorf("a module without a licence gave %v", err)
	}
}
