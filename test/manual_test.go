package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	sqlBlock   = regexp.MustCompile("(?s)```sql\n(.*?)```")
	remark     = regexp.MustCompile(`\s+# .*`)
	link       = regexp.MustCompile(`\]\(([^):#]*)(#[^):]*)?\)`)
)

// A reader follows a page in a fresh clone. The quickstart's broker stands for the reader's own Kafka, and each server
// gets free ports in place of the usual ones.
type reader struct {
	t          *testing.T
	clone, bin string
	kafka      string
	server     *gamay.Server
}

func TestTheCommandsOfTheFirstPagesWork(t *testing.T) {
	r := reader{clone: freshClone(t), bin: t.TempDir()}
	for _, page := range []string{"README.md", "docs/getting-started.md", "docs/coming-from-pinot.md"} {
		text, err := os.ReadFile(filepath.Join(r.clone, page))
		if err != nil {
			t.Fatal(err)
		}
		r.t, r.server = t, nil
		commands := commandsIn(string(text))
		if len(commands) < 3 {
			t.Errorf("%s has only the commands %q", page, commands)
		}
		for _, command := range commands {
			r.follow(command)
		}
	}
}

func commandsIn(page string) (commands []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
			if line = strings.TrimSpace(remark.ReplaceAllString(line, "")); line != "" {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

func (r *reader) follow(command string) {
	r.t.Helper()
	switch words := strings.Fields(command); {
	case command == "make run":
		run(r.t, r.clone, "make", "build")
		if plan := run(r.t, r.clone, "make", "--dry-run", "run"); !strings.Contains(plan, "bin/gamay quickstart") {
			r.t.Fatalf("make run would run %s", plan)
		}
		r.server = start(r.t, gamay.Command{Binary: filepath.Join(r.clone, "bin", "gamay"), Args: []string{"quickstart"}, Dir: r.clone})
		welcome, err := r.server.AwaitOutput(r.t.Context(), "Ctrl-C")
		if err != nil {
			r.t.Fatalf("%v; it printed:\n%s", err, welcome)
		}
		r.kafka = regexp.MustCompile(`Kafka +(\S+)`).FindStringSubmatch(welcome)[1]
	case command == "make test" || command == "make dist": // both are steps of their own in CI, and take minutes
		run(r.t, r.clone, "make", "--dry-run", words[1])
	case strings.HasPrefix(command, "gamay serve"):
		r.server = start(r.t, gamay.Command{Binary: filepath.Join(r.bin, "gamay"), Args: words[1:], Dir: r.t.TempDir(), Env: r.environment()})
	default:
		if r.server != nil {
			command = strings.ReplaceAll(command, "http://127.0.0.1:9000", r.server.URL)
		}
		script := `curl() { command curl --silent --show-error --fail-with-body "$@"; }; ` + command
		output := run(r.t, r.clone, "env", append(r.environment(), "bash", "-e", "-o", "pipefail", "-c", script)...)
		if strings.Contains(output, `"errorCode"`) || strings.Contains(output, "UNHEALTHY") {
			r.t.Errorf("%s printed %s", command, output)
		}
	}
}

func (r *reader) environment() []string {
	variables := []string{"GOBIN=" + r.bin, "CGO_ENABLED=0", "PATH=" + r.bin + ":" + os.Getenv("PATH")}
	if r.kafka != "" {
		variables = append(variables, "GAMAY_KAFKA_REWRITE=localhost:9092="+r.kafka)
	}
	if r.server != nil {
		variables = append(variables, "GAMAY_SERVER="+r.server.URL)
	}
	return variables
}

// A block that is not Gamay's SQL, or not a whole statement, is marked as something else than sql.
func TestTheSQLOfTheManualRunsOnTheShop(t *testing.T) {
	server := start(t, gamay.Command{Args: []string{"quickstart"}, Dir: t.TempDir()})
	if printed, err := server.AwaitOutput(t.Context(), "Ctrl-C"); err != nil {
		t.Fatalf("%v; it printed:\n%s", err, printed)
	}
	pages, _ := filepath.Glob("../docs/*.md")
	statements := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range sqlBlock.FindAllStringSubmatch(string(text), -1) {
			statements++
			if answer, err := server.Query(t.Context(), block[1], "timeoutMs=60000"); err != nil || len(answer.Rows) == 0 {
				t.Errorf("%s: this gives %d rows and the error %v:\n%s", page, len(answer.Rows), err, block[1])
			}
		}
	}
	if statements < 10 {
		t.Errorf("only %d statements were found", statements)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	links := 0
	for _, page := range append(pages, "../README.md", "../examples/README.md", "../deploy/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(string(text), "code")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			links++
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is missing", page, match[1])
			} else if match[2] != "" && !slices.Contains(anchorsIn(t, target), match[2]) {
				t.Errorf("%s links to %s%s, which is no heading", page, match[1], match[2])
			}
		}
	}
	if links < len(pages) {
		t.Errorf("only %d links were found", links)
	}
}

func anchorsIn(t *testing.T, page string) (anchors []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(text), -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
