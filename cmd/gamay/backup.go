package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/vfs"
)

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a running server's tables to one file",
		Long: `Save the schemas, table configs, views and tables of a running server as one tar file, or with
- to standard output. Each table is saved as it is at one moment, with the offsets at which
it resumes. Ingest and queries go on. A FILE that ends in .gz or .tgz is compressed.

The archive is checked as it arrives, and FILE is replaced only by a whole one. Only you can
read it: it holds the configs as they are stored, secrets included.`,
		Example: `  gamay backup shop.tar
  gamay backup orders.tar --table orders --table customers
  gamay backup - | zstd > shop.tar.zst`,
		Args: expectArgs(1, "the file to write, or - for standard output"),
	}
	tables := addTablesFlag(cmd)
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		var header *backup.Header
		var bytes map[string]int64
		fetch := func(to io.Writer) error {
			archive, err := s.server.Backup(ctx, *tables)
			if err != nil {
				return err
			}
			defer archive.Close()
			out := bufio.NewWriter(to) // remembers its first error, which is then the cause
			header, bytes, err = backup.Check(io.TeeReader(archive, out))
			return cmp.Or(out.Flush(), err)
		}
		if extension := strings.ToLower(filepath.Ext(args[0])); extension == ".gz" || extension == ".tgz" {
			fetch = compressed(fetch)
		}
		if err := writeOutput(args[0], cmd.OutOrStdout(), fetch); err != nil {
			return err
		}
		if args[0] == "-" {
			s.log.line("backed up to standard output")
		} else {
			s.log.line("backed up to " + args[0])
		}
		describeArchive(s.log, header, bytes)
		return nil
	})
}

// compressed uses gzip's quickest level, since the server holds the tables' old files until they are read.
func compressed(write func(io.Writer) error) func(io.Writer) error {
	return func(to io.Writer) error {
		packer, err := gzip.NewWriterLevel(to, gzip.BestSpeed)
		if err == nil {
			err = write(packer)
		}
		if err != nil {
			return err
		}
		return packer.Close()
	}
}

// writeOutput writes to a file, or with - to stdout.
func writeOutput(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "-" {
		if file, ok := stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			return errors.New("standard output is a terminal; name a file, or redirect it")
		}
		return write(stdout)
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return replacePrivately(path, write)
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file, such as %s", path, filepath.Join(path, "gamay.tar"))
	case info.Mode().IsRegular():
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		return replacePrivately(path, write)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // a pipe or a device, which a rename would do away with
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// replacePrivately makes a file with mode 0600, which takes its name once it is whole and durable.
func replacePrivately(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	file, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.part")
	if err != nil {
		return fmt.Errorf("cannot write into the folder %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the cause
		return err
	}
	return vfs.OS.SyncDir(dir)
}
