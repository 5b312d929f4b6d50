package gamay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Verified is a report of gamay verify.
type Verified struct {
	SourceRows, Repaired, InFlight int
	Keys                           []struct {
		Key, Kind string
		Columns   []struct{ Column, Source, Gamay string }
	}
	NotCompared []struct{ Column, Reason string }
	Notes       []string
}

// Findings lists each key after its kind.
func (v Verified) Findings() string {
	var lines []string
	for _, f := range v.Keys {
		lines = append(lines, f.Kind+" "+f.Key)
	}
	return strings.Join(lines, "; ")
}

// Verify runs gamay verify, and returns what it printed. Another exit status than the given one is an error.
func (s *Server) Verify(ctx context.Context, status int, args ...string) (string, error) {
	output, err := s.Run(ctx, append([]string{"verify"}, args...)...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == status {
		return output, nil
	} else if err == nil && status != 0 {
		err = fmt.Errorf("gamay verify exited with 0; want %d. It printed:\n%s", status, output)
	}
	return output, err
}

// Verified is Verify for a run that must succeed, and returns its report.
func (s *Server) Verified(ctx context.Context, args ...string) (report Verified, err error) {
	output, err := s.Verify(ctx, 0, append(args, "--json")...)
	if err == nil {
		err = json.Unmarshal([]byte(output), &report)
	}
	return report, err
}

// Spoil pushes messages that a table's source knows nothing of. A rejection is an error.
func (s *Server) Spoil(ctx context.Context, table string, messages ...string) error {
	rejected, err := s.Push(ctx, table, []byte(strings.Join(messages, "\n")))
	if rejected > 0 {
		return fmt.Errorf("table %s rejected %d pushed messages", table, rejected)
	}
	return err
}
