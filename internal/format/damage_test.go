package format

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

var damages = flag.Int("damages", 2, "how many bits to flip in each file, and at how many places to cut it")

// tableOf returns the table that a file belongs to, or nothing.
func tableOf(file string) string {
	name, _, _ := strings.Cut(path.Base(path.Dir(file)), "-")
	return strings.Trim(name, ".")
}

// wantRightOrNamed wants each answer to be right, or to be an error of the damaged table that names the file.
// It returns whether one was.
func wantRightOrNamed(t *testing.T, s *site, steps []step, what, file string) (named bool) {
	t.Helper()
	lostAPush, others := false, 0
	for _, step := range steps {
		touched := strings.Contains(step.input, tableOf(file))
		if !touched {
			others++
		}
		if touched && lostAPush || !touched && others%4 != 1 && !strings.HasPrefix(step.input, "push") {
			continue
		}
		got, err := s.run(step.input)
		if err != nil && touched && strings.Contains(err.Error(), file) {
			named, lostAPush = true, strings.HasPrefix(step.input, "push")
		} else if err != nil || got != step.want {
			t.Fatalf("%s %s: %s\ngot %v:\n%s\nwant:\n%s", file, what, step.input, err, got, step.want)
		}
	}
	if problem := func() string { return must(s.Table(tableOf(file))).Status(s.ctx).Problem }; named && !strings.Contains(problem(), file) {
		t.Fatalf("%s %s: the status says %q", file, what, problem())
	}
	return named
}

func TestDamageToAnyFileIsNamedOrHarmless(t *testing.T) {
	sound, steps, kafka, r := filesOf(codec.Version), stepsOf(codec.Version), startKafka(t), rand.New(rand.NewPCG(1, 9))
	for _, file := range slices.Sorted(maps.Keys(sound)) {
		data := sound[file]
		spoilt := map[string][]byte{"missing": nil}
		for i := 0; i < *damages && len(data) > 0; i++ {
			flipped, at, size := bytes.Clone(data), r.IntN(len(data)), min(i, 1)*r.IntN(len(data))
			if i == 0 {
				at = len(data) - 1 // in a log, this is the last frame of a server that was killed
			}
			flipped[at] ^= 1 << r.IntN(8)
			spoilt[fmt.Sprint("with a bit flipped in byte ", at)], spoilt[fmt.Sprint("cut to ", size)] = flipped, data[:size]
		}
		noticed := false
		for what, data := range spoilt {
			disk, files := vfs.NewMem(), maps.Clone(sound)
			if files[file] = data; data == nil {
				delete(files, file)
			}
			place(disk, dataDir, files)
			s, err := open(t, disk, dataDir, kafka)
			switch {
			case err == nil:
				noticed = wantRightOrNamed(t, s, steps, what, file) || noticed
				check(s.Close())
			case tableOf(file) != "" || !strings.Contains(err.Error(), file): // without its catalog, nothing can start
				t.Fatalf("%s %s: %v", file, what, err)
			default:
				noticed = true
			}
		}
		if !noticed && path.Base(file) != "committed" && len(data) > 0 {
			t.Errorf("no damage to %s was noticed, so the steps do not need it", file)
		}
	}
}

// A mapped file that is cut faults in whoever reads beyond the cut, and shows zeros up to the end of that page.
func TestAFileThatIsCutWhileTheServerRunsIsNamed(t *testing.T) {
	files, steps, kafka := filesOf(codec.Version), stepsOf(codec.Version), startKafka(t)
	for file, data := range files {
		if !strings.HasSuffix(file, ".segment") {
			continue // the others are read only at a start
		}
		for i, size := range []int{0, len(data) / 3, 24} {
			dir := t.TempDir()
			place(vfs.OS, dir, files)
			s, what := must(open(t, vfs.OS, dir, kafka)), fmt.Sprint("cut to ", size)
			if warm := i > 0; warm { // a checksum that has been passed is not looked at again
				for _, step := range steps[:slices.IndexFunc(steps, func(s step) bool { return strings.HasPrefix(s.input, "push") })] {
					must(s.run(step.input))
				}
			}
			if err := os.Truncate(path.Join(dir, file), int64(size)); os.IsNotExist(err) {
				continue // a merge had replaced it
			}
			wantRightOrNamed(t, s, steps, what, file)
			name := tableOf(file)
			damaged := must(s.Table(name))
			_, errView := s.query("CREATE MATERIALIZED VIEW later AS SELECT max(id) AS id FROM " + name)
			if errView == nil {
				_, errView = s.query("SELECT * FROM later")
			}
			errBackup, errCompact := s.backUp(new(bytes.Buffer)), damaged.Compact(s.ctx)
			_, errPurge := damaged.Purge(s.ctx, false)
			for work, err := range map[string]error{"a view": errView, "a backup": errBackup, "a merge": errCompact, "a purge": errPurge} {
				if err != nil && !strings.Contains(err.Error(), file) {
					t.Errorf("%s %s: %s gives %v", file, what, work, err)
				}
			}
			if _, stays := os.Stat(path.Join(dir, file)); stays == nil && errBackup == nil && name != "firsts" {
				t.Errorf("%s %s: a backup took it", file, what)
			}
			check(s.Close())
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	sound, steps, kafka := filesOf(codec.Version), stepsOf(codec.Version), startKafka(t)
	for file, data := range sound {
		newer := bytes.Clone(data)
		switch {
		case file == "catalog.json":
			newer = bytes.Replace(data, fmt.Append(nil, `"version": `, codec.Version), fmt.Append(nil, `"version": `, codec.Version+1), 1)
		case strings.HasSuffix(file, ".segment") || strings.HasSuffix(file, "manifest"):
			binary.LittleEndian.PutUint32(newer[8:], codec.Version+1)
			binary.LittleEndian.PutUint32(newer[12:], codec.Checksum(newer[:12]))
		default:
			continue // only a table knows the salt of its log's checksums
		}
		disk, files := vfs.NewMem(), maps.Clone(sound)
		files[file] = newer
		place(disk, dataDir, files)
		s, err := open(t, disk, dataDir, kafka)
		if err == nil {
			wantRightOrNamed(t, s, steps, "of a later release", file)
			_, err = s.query("SELECT count(*) FROM " + tableOf(file))
			check(s.Close())
		}
		if want := fmt.Sprintf("%s has format version %d", file, codec.Version+1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if !bytes.Equal(must(disk.ReadFile(path.Join(dataDir, file))), newer) {
			t.Errorf("%s was changed", file)
		}
	}
}
