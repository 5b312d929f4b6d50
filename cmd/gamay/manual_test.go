package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheManualAndTheCommandsHaveTheSameFlags(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	var manual strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		must(t, err)
		manual.Write(text)
	}
	named := map[string]bool{}
	for _, match := range regexp.MustCompile("`(?:gamay [^`\n]*)?--([a-z-]+)").FindAllStringSubmatch(manual.String(), -1) {
		named[match[1]] = true
	}

	known := map[string]bool{"auto-compaction-retention": true, "bump-revision": true, "mark-compacted": true} // etcd's
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if known[flag.Name] = true; !named[flag.Name] {
				t.Errorf("the manual lacks %s --%s", cmd.CommandPath(), flag.Name)
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand())
	for name := range named {
		if !known[name] {
			t.Errorf("the manual names --%s, which no command has", name)
		}
	}
}
