// Command dist builds the release: for each platform an archive with the static binary, the manual, the examples and
// the notices of all that is linked in, and a file of the archives' checksums. Run it from the module's root.
//
// It needs only Go, and the same commit and toolchain give the same bytes.
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const program = "./cmd/gamay"

// A platform is an operating system and a processor, in Go's names.
type platform struct{ os, arch string }

func main() {
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	folder := flag.String("out", "dist", "the `folder` to write to")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "a `list` of os/arch")
	flag.Parse()
	if err := release(*folder, strings.Split(*platforms, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(folder string, platforms []string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, target := range platforms {
		system, arch, ok := strings.Cut(target, "/")
		if !ok {
			return fmt.Errorf("expected a platform such as linux/amd64, found %q", target)
		}
		name, archive, err := platform{system, arch}.pack()
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), archive, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), checksums, 0o644)
}

func (p platform) pack() (name string, archive []byte, err error) {
	scratch, err := os.MkdirTemp("", "gamay-dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "gamay")
	// Panics and profiles name their functions without the symbol table, from one that Go always keeps.
	if _, err := p.goCommand("build", "-buildvcs=auto", "-trimpath", "-ldflags=-s -w", "-o", binary, program); err != nil {
		return "", nil, err
	}
	version, committed, err := stampOf(binary)
	if err != nil {
		return "", nil, err
	}
	executable, err := os.ReadFile(binary)
	if err != nil {
		return "", nil, err
	}
	notices, err := p.notices()
	if err != nil {
		return "", nil, err
	}
	manual, err := readTrees(os.DirFS("."), "README.md", "docs", "examples")
	if err != nil {
		return "", nil, err
	}
	name = strings.Join([]string{"gamay", version, p.os, p.arch}, "_")
	archive, err = tarball(name, committed, append([]file{{"gamay", 0o755, executable}, {"THIRD-PARTY-NOTICES.txt", 0o644, notices}}, manual...))
	return name + ".tar.gz", archive, err
}

func (p platform) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return output, nil
}

// stampOf returns the version that a binary reports, and the time of its commit. Outside a git checkout it has neither.
func stampOf(binary string) (version string, committed time.Time, err error) {
	build, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", committed, err
	}
	committed = time.Unix(0, 0)
	for _, setting := range build.Settings {
		if setting.Key == "vcs.time" {
			committed, err = time.Parse(time.RFC3339, setting.Value)
		}
	}
	return strings.Trim(build.Main.Version, "()"), committed, err
}
