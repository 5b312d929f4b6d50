package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	sizes "github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/service"
)

const oneMember = "the id, name or peer address of one member"

func newClusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Show a cluster's members and replicas, or drain a server",
		Long: `List the members of a cluster, every replica with its state and lag, and what needs attention.
--server is any broker or controller.`,
		Example: `  gamay cluster
  gamay cluster drain gamay-server-2
  gamay cluster remove gamay-server-2`,
		Args: cobra.NoArgs,
	}
	cmd.AddCommand(newDrainCommand(), newUndrainCommand(), newRemoveCommand())
	return asClient(cmd, func(ctx context.Context, s *session, _ []string) error {
		layout, err := s.server.Cluster(ctx)
		if err != nil {
			return err
		}
		if !layout.Clustered {
			return fmt.Errorf("the server at %s is standalone, and in no cluster", s.server.URL())
		}
		printLayout(s.out, layout)
		return nil
	})
}

func printLayout(out *printer, layout service.Layout) {
	names := map[string]string{}
	members := [][]string{{"MEMBER", "ID", "ROLES", "STATE", "REPLICAS", "VERSION"}}
	for _, m := range layout.Members {
		state, replicas := m.State(), ""
		if m.ID == layout.Controller {
			state += ", elected"
		}
		if m.Is(service.ServerRole) {
			replicas = strconv.Itoa(m.Replicas)
		}
		names[m.ID], members = m.Name, append(members, []string{m.Name, m.ID, strings.Join(m.Roles, ","), state, replicas, m.Version})
	}
	out.table("", members)
	replicas := [][]string{{"TABLE", "SHARD", "SERVER", "STATE", "ROWS", "LAG", "CHECKPOINT"}}
	for _, t := range layout.Tables {
		replicas = slices.Concat(replicas, replicaRows(t.Name, t.Shards, names), replicaRows(t.Name+" (rebuild)", t.Rebuild, names))
	}
	if len(replicas) > 1 {
		out.line("")
		out.table("", replicas)
	}
	if len(layout.Warnings) > 0 {
		out.line("")
	}
	for _, warning := range layout.Warnings {
		out.line("warning: " + warning)
	}
}

func replicaRows(table string, shards []service.Shard, names map[string]string) (rows [][]string) {
	figure := func(n *int64) string {
		if n == nil {
			return "?"
		}
		return strconv.FormatInt(*n, 10)
	}
	for _, shard := range shards {
		number, saved := strconv.Itoa(shard.Number), "none"
		if c := shard.Checkpoint; c != nil {
			saved = fmt.Sprintf("%s, %s ago", sizes.BytesSize(float64(c.Bytes)), time.Duration(c.Age)*time.Second)
		}
		if len(shard.Replicas) == 0 {
			rows = append(rows, []string{table, number, "none", "", "", "", saved})
		}
		for _, r := range shard.Replicas {
			state := r.State.InWords()
			if r.Problem != "" {
				state += ": " + clip(r.Problem, 60)
			}
			rows = append(rows, []string{table, number, names[r.Member], state, figure(r.Rows), figure(r.Lag), saved})
		}
	}
	return rows
}

func newDrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain MEMBER",
		Short: "Move a server's replicas to other servers",
		Long: `Place no more replicas on a server, and move those that it has. Each serves until its successor
has caught up, so no query fails.

The command waits, and exits with 0 only once the server holds nothing and can be stopped. If it
is interrupted the drain goes on: run it again to follow it, or end it with gamay cluster undrain.`,
		Args: expectArgs(1, oneMember),
	}
	noWait := cmd.Flags().Bool("no-wait", false, "return as soon as the drain has begun")
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		id, err := s.server.Drain(ctx, args[0])
		if err != nil {
			return err
		}
		if *noWait {
			s.out.line("draining " + args[0])
			return nil
		}
		if err = followDrain(ctx, s, id); errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w, but the drain goes on; end it with gamay cluster undrain %s", errInterrupted, args[0])
		}
		return err
	})
}

// drainPollInterval is long because each look asks every replica.
const drainPollInterval = 500 * time.Millisecond

func followDrain(ctx context.Context, s *session, id string) error {
	for shown := ""; ; {
		layout, err := s.server.Cluster(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(layout.Members, func(m service.Member) bool { return m.ID == id })
		if at < 0 {
			return fmt.Errorf("the member %s has been removed meanwhile", id)
		}
		member := layout.Members[at]
		if !member.Draining {
			return fmt.Errorf("the drain of %s has been ended meanwhile", member.Name)
		}
		if member.Replicas == 0 {
			s.out.line("server " + member.Name + " holds no replicas, and can be stopped")
			return nil
		}
		progress := "  " + plural(member.Replicas, "replica") + " to move"
		if len(layout.Warnings) > 0 {
			progress += "; " + strings.Join(layout.Warnings[:min(3, len(layout.Warnings))], "; ")
		}
		if progress != shown {
			shown = progress
			s.log.line(progress)
		}
		if err := pause(ctx, drainPollInterval); err != nil {
			return err
		}
	}
}

func newUndrainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undrain MEMBER", Short: "Let a drained server take replicas again", Args: expectArgs(1, oneMember)}
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		_, err := s.server.Undrain(ctx, args[0])
		if err == nil {
			s.out.line("server " + args[0] + " takes replicas again")
		}
		return err
	})
}

func newRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove MEMBER",
		Short: "Forget a member that will not come back",
		Long:  "Forget a member that is not running. Its replicas are replaced at once, without waiting for --replace-after.",
		Args:  expectArgs(1, oneMember),
	}
	force := cmd.Flags().Bool("force", false, "remove it even if it holds the last copy of a shard")
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		_, err := s.server.RemoveMember(ctx, args[0], *force)
		if err == nil {
			s.out.line("member " + args[0] + " removed")
		}
		return err
	})
}
