package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back the tables of a backup, or check one",
		Long: `Add the tables, schemas and views of a backup to a running server, or with --data-dir to a
folder that no server has open. FILE may be compressed by gzip, and - is standard input.
Each table resumes from the offsets that were saved with it.

All of the archive is checked, and then all is added or nothing. Nothing is ever replaced:
to put an old state in a table's place, delete the table first.`,
		Example: `  gamay restore shop.tar --check
  gamay restore shop.tar --data-dir data && gamay serve --data-dir data
  gamay restore shop.tar --table orders --server http://127.0.0.1:9000`,
		Args: expectArgs(1, "the file of a backup, or - for standard input"),
	}
	check := cmd.Flags().Bool("check", false, "only check the archive, and list what it holds")
	tables := addTablesFlag(cmd)
	dataDir := cmd.Flags().String("data-dir", "", "restore into this `folder`, without a server; created if missing")
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		if *check && cmd.Flags().Changed("table") {
			return errors.New("--check reads all of the archive and lists its tables, so it takes no --table")
		}
		archive := cmd.InOrStdin()
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			if info, err := file.Stat(); err == nil && info.IsDir() {
				return fmt.Errorf("%s is a folder; name the file that gamay backup wrote", args[0])
			}
			archive = file
		}
		archive = abandonable(ctx, archive)
		if *check {
			return checkArchive(s.out, archive)
		}
		offline, err := restoresOffline(cmd, *dataDir)
		if err != nil {
			return err
		}
		var restored client.Restored
		if offline {
			restored, err = restoreFolder(ctx, *dataDir, archive, *tables)
		} else {
			restored, err = s.server.Restore(ctx, archive, *tables)
		}
		if err == nil {
			describeRestored(s.out, restored)
		}
		return err
	})
}

// restoresOffline lets a flag of one kind win over a variable of the other.
func restoresOffline(cmd *cobra.Command, dataDir string) (bool, error) {
	switch folder, address := cmd.Flags().Changed("data-dir"), cmd.Flags().Changed("server"); {
	case folder && dataDir == "":
		return false, errors.New("--data-dir must not be empty")
	case folder != address:
		return folder, nil
	case folder || dataDir != "" && os.Getenv("GAMAY_SERVER") != "":
		return false, errors.New("give --data-dir or --server, not both; GAMAY_DATA_DIR and GAMAY_SERVER count too")
	}
	return dataDir != "", nil
}

func restoreFolder(ctx context.Context, dir string, archive io.Reader, tables []string) (client.Restored, error) {
	restored, err := server.RestoreFolder(ctx, vfs.OS, dir, archive, tables)
	if errors.Is(err, vfs.ErrLocked) {
		err = fmt.Errorf("a server has the data folder %s open; stop it, or restore into it with --server", dir)
	}
	return client.Restored(restored), err
}

func checkArchive(out *printer, archive io.Reader) error {
	header, bytes, err := backup.Check(archive)
	if err == nil {
		out.line("the backup is whole")
		describeArchive(out, header, bytes)
	}
	return err
}

func describeRestored(out *printer, restored client.Restored) {
	listNames(out, "schemas restored: ", restored.Schemas)
	for _, name := range slices.Sorted(maps.Keys(restored.Rows)) {
		out.line(fmt.Sprintf("table %s restored: %s", name, plural(restored.Rows[name], "row")))
	}
	listNames(out, "views restored: ", restored.Views)
	if len(restored.Schemas)+len(restored.Rows)+len(restored.Views) == 0 {
		out.line("the backup holds nothing that was missing")
	}
}
