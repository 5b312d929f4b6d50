package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// consoleNotices is written by the console's build, for the npm packages in its bundle.
const consoleNotices = "internal/web/console/dist/notices.txt"

var legalFile = regexp.MustCompile(`(?i)^([a-z0-9]+[-_.])?(licen[cs]e|notice|copying|patents)([-_][\w.-]*)?(\.(txt|md))?$`)

// A linked package is what `go list` says of one that the binary holds.
type linked struct {
	Dir    string
	Module *module // nil in the standard library
}

type module struct {
	Path, Version, Dir string
	Main               bool
}

func (p platform) notices() ([]byte, error) {
	listing, err := p.goCommand("list", "-deps", "-json=Dir,Module", program)
	if err != nil {
		return nil, err
	}
	var packages []linked
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var next linked
		if err := decoder.Decode(&next); err != nil {
			return nil, err
		}
		packages = append(packages, next)
	}
	// The listing's Root will not do: for a package that Go vendors, it can be that of our own copy of the module.
	goRoot, err := p.goCommand("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	text, err := noticesOf(packages, string(bytes.TrimSpace(goRoot)))
	if err != nil {
		return nil, err
	}
	console, err := os.ReadFile(consoleNotices)
	return appendSection(text, "In the web console", console), err
}

// noticesOf quotes each licence and notice that stands in a package's folder or above it, since parts of a module can
// have their own. A module without any is an error: nobody has said that it may be passed on.
func noticesOf(packages []linked, goRoot string) ([]byte, error) {
	files, quoted := map[string]string{}, map[string]bool{} // paths by title; by module, whether it has any
	for _, p := range packages {
		owner := cmp.Or(p.Module, &module{Path: "Go", Dir: goRoot})
		if owner.Main {
			continue
		}
		name := strings.TrimSpace(owner.Path + " " + owner.Version)
		within := filepath.ToSlash(strings.TrimPrefix(p.Dir, owner.Dir))
		for folder, last := "/"+strings.Trim(within, "/"), ""; folder != last; folder, last = path.Dir(folder), folder {
			entries, err := os.ReadDir(filepath.Join(owner.Dir, folder))
			if err != nil {
				return nil, err
			}
			found := slices.DeleteFunc(entries, func(e os.DirEntry) bool {
				return e.IsDir() || !legalFile.MatchString(e.Name()) || path.Ext(e.Name()) == ".go"
			})
			for _, entry := range found {
				files[name+": "+path.Join(folder, entry.Name())[1:]] = filepath.Join(owner.Dir, folder, entry.Name())
			}
			quoted[name] = quoted[name] || len(found) > 0
		}
	}
	for name, has := range quoted {
		if !has {
			return nil, fmt.Errorf("%s has no licence file", name)
		}
	}
	text := []byte("Gamay holds the following software, under these terms. The source of each Go module is at its path.\n")
	for _, title := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[title])
		if err != nil {
			return nil, err
		}
		text = appendSection(text, title, content)
	}
	return text, nil
}

func appendSection(text []byte, title string, content []byte) []byte {
	return fmt.Appendf(text, "\n%s\n%s\n%[1]s\n\n%[3]s\n", strings.Repeat("=", 80), title, bytes.TrimSpace(content))
}
