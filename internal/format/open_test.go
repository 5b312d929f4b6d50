package format

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

const dataDir = "data"

// frozen has the SHA-256 of each version's folder. If one no longer opens, the code is what has to change.
var frozen = map[int]string{
	1: "81c7d133ba655600cc0167d21742f9ce562d72c318e861a3d24b5d2a7d959c8c",
}

func checksumOf(files map[string][]byte) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%s %x\n", name, sha256.Sum256(files[name]))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func wantAnswers(t *testing.T, s *site, version int) {
	t.Helper()
	for _, step := range stepsOf(version) {
		if got, err := s.run(step.input); err != nil || got != step.want {
			t.Errorf("version %d: %s\ngot %v:\n%s\nwant:\n%s", version, step.input, err, got, step.want)
		}
	}
}

func TestEveryFormatVersionOpens(t *testing.T) {
	kafka := startKafka(t)
	for version := 1; version <= codec.Version; version++ {
		files := filesOf(version)
		if got := checksumOf(files); got != frozen[version] {
			t.Errorf("testdata/v%d is not the folder that was frozen: its SHA-256 is %s", version, got)
		}
		dir := t.TempDir()
		place(vfs.OS, dir, files)
		wantAnswers(t, must(open(t, vfs.OS, dir, kafka)), version)
	}
}

func TestEveryFormatVersionSurvivesAMergeAndABackup(t *testing.T) {
	kafka := startKafka(t)
	for version := 1; version <= codec.Version; version++ {
		disk := vfs.NewMem()
		place(disk, dataDir, filesOf(version))
		s := must(open(t, disk, dataDir, kafka))
		for _, name := range s.TableNames() {
			check(must(s.Table(name)).Compact(s.ctx))
		}
		var archive bytes.Buffer
		check(s.backUp(&archive))
		restored := must(open(t, vfs.NewMem(), dataDir, kafka))
		must(restored.Restore(s.ctx, &archive, nil))
		wantAnswers(t, restored, version)
	}
}

func (s *site) backUp(archive *bytes.Buffer) error {
	backup, err := s.BeginBackup(s.ctx, nil)
	if err != nil {
		return err
	}
	defer backup.Release()
	return backup.Write(archive, "test")
}
