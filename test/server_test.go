package test

import (
	"os/exec"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

// start runs the binary until the test ends.
func start(t *testing.T, command gamay.Command) *gamay.Server {
	t.Helper()
	server, err := gamay.Start(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func serve(t *testing.T) *gamay.Server {
	t.Helper()
	return start(t, gamay.Command{Args: []string{"serve", "--data-dir", t.TempDir()}})
}

// paste runs a command that the product showed, as a user would, and returns what it printed.
func paste(t *testing.T, command string) []byte {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return output
}
