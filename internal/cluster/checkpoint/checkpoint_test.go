package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestOnlyWhatIsNewIsReadAndSent(t *testing.T) {
	a, store := newArchive()
	fs := &watchedFS{FS: vfs.NewMem()}
	r, u := openReplica(t, fs).set(0, 500, "sealed").seal().set(0, 2, "newer"), a.Uploader("g", 0, 1)
	first := must(r.upload(u, Options{}))
	if first.Sent < first.Bytes/2 || first.Rows != 500 {
		t.Fatalf("the first checkpoint is %+v", first)
	}
	r.set(2, 4, "newest")
	reads := fs.reads.Load()
	second := must(r.upload(u, Options{Base: first.Index}))
	if second.Sent > second.Bytes/4 || fs.reads.Load() != reads {
		t.Errorf("the second checkpoint is %+v, and read %d sealed files", second, fs.reads.Load()-reads)
	}
	restores(t, a, second.Index, vfs.NewMem(), r.texts())

	// A replica that was restored has the same files, and takes over cheaply.
	copied := vfs.NewMem()
	must(a.Download(t.Context(), second.Index, copied, "/t"))
	third := must(openReplica(t, copied).upload(a.Uploader("g", 0, 2), Options{Base: second.Index}))
	if third.Sent > third.Bytes/4 {
		t.Errorf("after a takeover, the checkpoint is %+v", third)
	}
	check(a.Clean(t.Context(), third.Index))
	if _, kept := store.objects[first.Index]; kept {
		t.Error("the checkpoint before the last but one was kept")
	}
	restores(t, a, second.Index, vfs.NewMem(), r.texts())
	restores(t, a, third.Index, vfs.NewMem(), r.texts())
}

func TestOtherBytesUnderOneNameAreNotMistaken(t *testing.T) {
	a, _ := newArchive()
	u, base := a.Uploader("g", 0, 1), ""
	for _, text := range []string{"aaa", "bbb"} {
		r := openReplica(t, vfs.NewMem()).set(0, 100, text).seal()
		base = must(r.upload(u, Options{Base: base})).Index
		restores(t, a, base, vfs.NewMem(), r.texts())
	}
}

func TestWhatTheStoreLostIsSentAgain(t *testing.T) {
	a, store := newArchive()
	r, u := openReplica(t, vfs.NewMem()).set(0, 100, "a").seal(), a.Uploader("g", 0, 1)
	saved := must(r.upload(u, Options{}))
	for i := range 2 * len(store.objects) {
		if key := store.keys()[i/2%len(store.objects)]; i%2 == 0 {
			delete(store.objects, key)
		} else {
			store.objects[key] = store.objects[key][1:]
		}
		saved = must(r.upload(u, Options{Base: saved.Index, Purged: true}))
		check(a.Clean(t.Context(), saved.Index))
		restores(t, a, saved.Index, vfs.NewMem(), r.texts())
	}
}

func TestInterruptedTransfersGoOnWhereTheyWere(t *testing.T) {
	a, store := newArchive()
	r, u := openReplica(t, vfs.NewMem()), a.Uploader("g", 0, 1)
	for i := range 5 {
		r.set(i*200, i*200+200, "a").seal()
	}
	var saved Saved
	tries := func(calls int, transfer func() error) {
		t.Helper()
		for try := 1; try < 100; try++ {
			store.failAfter(calls)
			err := transfer()
			if err == nil && try > 1 {
				return
			}
			if !errors.Is(err, errAway) {
				t.Fatalf("try %d: %v", try, err)
			}
		}
		t.Fatal("no headway")
	}
	tries(8, func() (err error) {
		saved, err = r.upload(u, Options{})
		return err
	})
	fs := vfs.NewMem()
	tries(int(saved.Bytes/a.pieceSize)*9/10, func() error {
		_, err := a.Download(t.Context(), saved.Index, fs, "/t")
		return err
	})
	if !a.memory.TryAcquire(3 * a.pieceSize) {
		t.Fatal("failed transfers kept memory")
	}
	a.memory.Release(3 * a.pieceSize)

	// The folder now holds an older table, with a log, and other bytes under the names of the newer.
	store.failAt = 0
	check(openReplica(t, fs).set(0, 9, "stale").Close())
	other := openReplica(t, vfs.NewMem()).set(0, 200, "b").seal()
	restores(t, a, must(other.upload(u, Options{})).Index, fs.Kill(), other.texts())
}

func TestAPurgeReachesTheStore(t *testing.T) {
	a, store := newArchive()
	a.pieceSize, a.memory = maxPieceSize, New(store, "c").memory // so that no cut splits the text
	holdsSecret := func() bool {
		return slices.ContainsFunc(store.keys(), func(key string) bool { return bytes.Contains(store.objects[key], []byte("secret")) })
	}
	paused := openReplica(t, vfs.NewMem()).set(0, 1, "secret").seal()
	r, u := openReplica(t, vfs.NewMem()).set(0, 1, "secret").seal().set(0, 9, "public"), a.Uploader("g", 0, 2)
	before := must(r.upload(u, Options{}))
	must(r.Purge(t.Context(), table.PurgeOptions{}))
	after := must(r.upload(u, Options{Base: before.Index, Purged: true}))
	for _, when := range []string{"the purge", "a late upload of an earlier term"} {
		if !holdsSecret() {
			t.Fatalf("%s: there is nothing to erase", when)
		}
		if check(a.Clean(t.Context(), after.Index)); holdsSecret() {
			t.Fatalf("%s: the text is still in the store", when)
		}
		must(paused.upload(a.Uploader("g", 0, 1), Options{}))
	}
	restores(t, a, after.Index, vfs.NewMem(), r.texts())
}

// Holders, past and present, upload, commit and clean in any order. Only the latest may commit, and only over its base.
func TestNoHolderCanHarmTheLatestCheckpoint(t *testing.T) {
	type holder struct {
		replica  replica
		uploader *Uploader
		base     string
		saved    Saved
		texts    []string
	}
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, store := newArchive()
		replicas := []replica{openReplica(t, vfs.NewMem()).set(0, 60, "a").seal(), openReplica(t, vfs.NewMem()).set(0, 60, "a").seal()}
		var holders []*holder
		var committed, want []string
		latest := ""
		for step := range 150 {
			if step%15 == 0 {
				holders = append(holders, &holder{replica: replicas[random.IntN(2)], uploader: a.Uploader("g", 0, int64(step+1)), base: latest})
			}
			present := holders[len(holders)-1]
			h := holders[max(0, len(holders)-1-random.IntN(5)/3-random.IntN(9)/8)]
			switch random.IntN(7) {
			case 0:
				h.replica.set(step, step+20, fmt.Sprint(step)).seal()
			case 1, 2:
				if h == present {
					h.base = latest
				}
				store.failAfter(random.IntN(30))
				h.saved, _ = h.replica.upload(h.uploader, Options{Base: h.base, Purged: random.IntN(2) == 0})
				store.failAt, h.texts = 0, h.replica.texts()
			case 3, 4:
				if h == present && h.base == latest && h.saved.Index != "" {
					latest, want, committed = h.saved.Index, h.texts, append(committed, h.saved.Index)
					restores(t, a, latest, vfs.NewMem(), want)
				}
			default:
				if latest != "" {
					err := a.Clean(t.Context(), committed[max(0, len(committed)-1-random.IntN(3))])
					if err != nil && !errors.Is(err, deepstore.ErrNotFound) {
						t.Fatal(err)
					}
					restores(t, a, latest, vfs.NewMem(), want)
				}
			}
		}
		last := must(replicas[0].upload(a.Uploader("g", 0, 1000), Options{Base: latest, Purged: true}))
		check(a.Clean(t.Context(), last.Index))
		if most := int(last.Bytes/a.pieceSize) + 20; len(committed) < 5 || len(store.objects) > most {
			t.Errorf("seed %d: %d commits left %d objects, want at most %d", seed, len(committed), len(store.objects), most)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	a, store := newArchive()
	saved := must(openReplica(t, vfs.NewMem()).set(0, 50, "a").seal().set(0, 5, "b").upload(a.Uploader("g", 0, 1), Options{}))
	download := func(index string) error {
		_, err := a.Download(t.Context(), index, vfs.NewMem(), "/t")
		return err
	}
	for _, key := range store.keys() {
		good := store.objects[key]
		store.objects[key] = append([]byte{^good[0]}, good[1:]...)
		if err := download(saved.Index); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), key) {
			t.Errorf("%s is damaged, and the error is %v", key, err)
		}
		delete(store.objects, key)
		if err := download(saved.Index); !errors.Is(err, deepstore.ErrNotFound) {
			t.Errorf("%s is missing, and the error is %v", key, err)
		}
		store.objects[key] = good
	}
	for text, want := range map[string]string{
		`{"format": 2, "files": {}}`: "has format version 2, and this release reads up to 1",
		`{}`:                         "not an index",
		`{"format": 1}`:              "no manifest",
		`{"format": 1, "files": [{"name": "../manifest"}]}`:                                           "does not belong",
		`{"format": 1, "files": [{"name": "manifest", "pieces": [{"object": "../1/1", "size": 1}]}]}`: "cannot be",
	} {
		key := "c/g/0/9/1-" + hashOf([]byte(text)) + indexSuffix
		store.objects[key] = []byte(text)
		wantError(t, download(key), want)
		objects := len(store.objects)
		if wantError(t, a.Clean(t.Context(), key), want); len(store.objects) != objects {
			t.Error("an index that could not be read had objects removed")
		}
	}
	wantError(t, download("other/"+saved.Index), "not the key of a checkpoint of cluster c")
}

func TestRemovalsStayWithinTheirShardGenerationAndCluster(t *testing.T) {
	store := must(deepstore.Open("file://" + t.TempDir() + "?timeout=10m"))
	a, neighbour, r := New(store, "c"), New(store, "cc"), openReplica(t, vfs.NewMem()).set(0, 9, "a")
	save := func(a *Archive, generation string, shard int, term int64) string {
		return must(r.upload(a.Uploader(generation, shard, term), Options{})).Index
	}
	shard10, other, foreign := save(a, "g", 10, 1), save(a, "gg", 1, 1), save(neighbour, "g", 1, 1)
	check(a.Clean(t.Context(), save(a, "g", 1, 2)))
	restores(t, a, shard10, vfs.NewMem(), r.texts())
	wantError(t, a.RemoveGeneration(t.Context(), ""), "not a valid key")
	check(a.RemoveGeneration(t.Context(), "g"))
	if left := must(a.store.List(t.Context(), a.cluster+"/g")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	restores(t, a, other, vfs.NewMem(), r.texts())
	restores(t, neighbour, foreign, vfs.NewMem(), r.texts())
}
