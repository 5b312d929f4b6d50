package test

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"testing"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

func TestQuickstartRunsTwiceInAnEmptyFolder(t *testing.T) {
	folder := t.TempDir()
	for range 2 {
		server := start(t, gamay.Command{Args: []string{"quickstart"}, Dir: folder, Env: []string{"TMPDIR=" + folder}})
		printed, err := server.AwaitOutput(t.Context(), "Ctrl-C")
		if err != nil {
			t.Fatalf("%v; it printed:\n%s", err, printed)
		}
		command := regexp.MustCompile(`curl .*`).FindString(printed)

		first := pasteQuery(t, command)
		if len(first.Rows) != 4 {
			t.Errorf("the first answer is %s, want a row for each of four statuses", first.Rows)
		}
		for deadline := time.Now().Add(time.Minute); reflect.DeepEqual(pasteQuery(t, command), first); {
			if time.Now().After(deadline) {
				t.Fatalf("the answer stays at %s", first.Rows)
			}
			time.Sleep(100 * time.Millisecond)
		}

		if err := server.Stop(); err != nil {
			t.Fatal(err)
		}
		if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
			t.Fatalf("left behind: %v, %v", left, err)
		}
	}
}

func pasteQuery(t *testing.T, command string) gamay.Answer {
	t.Helper()
	output := paste(t, command)
	var response struct{ ResultTable *gamay.Answer }
	if err := json.Unmarshal(output, &response); err != nil || response.ResultTable == nil {
		t.Fatalf("%q printed %q", command, output)
	}
	return *response.ResultTable
}
