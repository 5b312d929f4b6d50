package test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

// run runs a program in a folder, and returns what it printed on standard output.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v; it printed:\n%s%s", program, args, err, output, &complaints)
	}
	return string(output)
}

// freshClone commits the working tree, as far as git would take it, to a repository of its own, and clones that by URL.
func freshClone(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	origin, clone := t.TempDir(), t.TempDir()
	run(t, origin, "git", "init", "--quiet", "--bare")
	git := []string{"--git-dir", origin, "--work-tree", root, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}
	run(t, root, "git", append(git, "add", "--all")...)
	run(t, root, "git", append(git, "commit", "--quiet", "--no-verify", "--message", "The working tree")...)
	run(t, clone, "git", "clone", "--quiet", "file://"+origin, ".")
	return clone
}

func TestTheArchiveIsWholeAndItsQuickstartWorks(t *testing.T) {
	clone, unpacked := freshClone(t), t.TempDir()
	run(t, clone, "make", "dist", "ARGS=-platforms "+runtime.GOOS+"/"+runtime.GOARCH)
	dist := os.DirFS(filepath.Join(clone, "dist"))
	archives, _ := fs.Glob(dist, "*.tar.gz")
	if len(archives) != 1 {
		t.Fatalf("the archives are %q", archives)
	}
	archive, _ := fs.ReadFile(dist, archives[0])
	if sums, err := fs.ReadFile(dist, "SHA256SUMS"); string(sums) != fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), archives[0]) {
		t.Errorf("the checksums are %q, %v", sums, err)
	}
	run(t, unpacked, "tar", "-xzf", filepath.Join(clone, "dist", archives[0]))
	folder := filepath.Join(unpacked, strings.TrimSuffix(archives[0], ".tar.gz"))
	binary := filepath.Join(folder, "gamay")

	if version := strings.Fields(run(t, folder, binary, "version"))[1]; !strings.Contains(archives[0], "_"+version+"_") {
		t.Errorf("%s holds the version %s", archives[0], version)
	}
	notices, _ := os.ReadFile(filepath.Join(folder, "THIRD-PARTY-NOTICES.txt"))
	wanted := []string{"\nGo: LICENSE\n", "@codemirror/view", "uplot", "preact"}
	for line := range strings.Lines(run(t, folder, "go", "version", "-m", binary)) {
		if fields := strings.Fields(line); fields[0] == "dep" {
			wanted = append(wanted, "\n"+fields[1]+" "+fields[2]+": ")
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(wanted), func(text string) bool { return strings.Contains(string(notices), text) }); len(missing) > 0 || len(wanted) < 10 {
		t.Errorf("of %d notices, these are missing: %q", len(wanted), missing)
	}
	if executable, err := elf.Open(binary); runtime.GOOS == "linux" && (err != nil || executable.Section(".interp") != nil) {
		t.Errorf("the binary is not static: %v", err)
	}
	if _, err := os.Stat(filepath.Join(folder, "docs", "getting-started.md")); err != nil {
		t.Error(err)
	}
	tryQuickstart(t, binary)
}

func TestGoInstallGivesAWorkingQuickstart(t *testing.T) {
	bin := t.TempDir()
	run(t, freshClone(t), "env", "GOBIN="+bin, "CGO_ENABLED=0", "go", "install", "./cmd/gamay")
	tryQuickstart(t, filepath.Join(bin, "gamay"))
}

func tryQuickstart(t *testing.T, binary string) {
	t.Helper()
	server := start(t, gamay.Command{Binary: binary, Args: []string{"quickstart"}, Dir: t.TempDir()})
	if printed, err := server.AwaitOutput(t.Context(), "Ctrl-C"); err != nil {
		t.Fatalf("%v; it printed:\n%s", err, printed)
	}
	if answer, err := server.Query(t.Context(), "SELECT status FROM orders GROUP BY status"); len(answer.Rows) != 4 {
		t.Errorf("the statuses are %s, %v", answer.Rows, err)
	}
	if script, err := server.Get(t.Context(), "/console/console.js"); err != nil || len(script) == 0 {
		t.Errorf("the console has no script: %v", err)
	}
}
