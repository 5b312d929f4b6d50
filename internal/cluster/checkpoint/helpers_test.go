package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/semaphore"

	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](x T, err error) T {
	check(err)
	return x
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

var errAway = errors.New("the store is away")

// A memory is a store that a test can look into, and make fail.
type memory struct {
	mu      sync.Mutex
	objects map[string][]byte
	calls   int // of Put and Get
	failAt  int // the first of those that fails; 0 for none
}

func (m *memory) String() string { return "memory" }
func (m *memory) Close()         {}

func (m *memory) failAfter(calls int) { m.failAt = m.calls + calls + 1 }

func (m *memory) fails() bool {
	m.calls++
	return m.failAt > 0 && m.calls >= m.failAt
}

func (m *memory) Put(_ context.Context, key string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fails() {
		return errAway
	}
	m.objects[key] = data
	return nil
}

func (m *memory) Get(_ context.Context, key string, _ int64) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fails() {
		return nil, errAway
	}
	if data, found := m.objects[key]; found {
		return data, nil
	}
	return nil, deepstore.ErrNotFound
}

func (m *memory) Delete(_ context.Context, key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, key)
	return nil
}

func (m *memory) List(_ context.Context, folder string) (objects []deepstore.Object, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range m.keys() {
		if strings.HasPrefix(key, folder+"/") {
			objects = append(objects, deepstore.Object{Key: key, Size: int64(len(m.objects[key]))})
		}
	}
	return objects, nil
}

func (m *memory) keys() []string { return slices.Sorted(maps.Keys(m.objects)) }

// newArchive has small pieces, so that each file has several, and memory for few of them.
func newArchive() (*Archive, *memory) {
	store := &memory{objects: map[string][]byte{}}
	return &Archive{store: store, cluster: "c", pieceSize: 512, memory: semaphore.NewWeighted(3 * 512)}, store
}

var pairs = &schema.Definition{
	Name:    "t",
	Columns: []schema.Column{{Name: "id", Type: vector.Long}, {Name: "text", Type: vector.String}},
	Key:     []int{0}, TimeColumn: -1, Upsert: &schema.Upsert{DeleteColumn: -1, OutOfOrderColumn: -1},
}

// A replica is a table of pairs.
type replica struct {
	*table.Table
	t *testing.T
}

func openReplica(t *testing.T, fs vfs.FS) replica {
	r := replica{must(table.Open(fs, "/t", pairs, nil)), t}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// set gives the ids from:to a text.
func (r replica) set(from, to int, text string) replica {
	b := &table.Batch{Definition: pairs, Columns: []*vector.Vector{vector.New(vector.Long), vector.New(vector.String)}}
	for id := from; id < to; id++ {
		b.Columns[0].AppendInt(int64(id))
		b.Columns[1].AppendText(fmt.Sprint(text, "-", id))
		b.Versions = append(b.Versions, upsert.Version{})
	}
	check(r.AwaitVisible(r.t.Context(), must(r.Apply(r.t.Context(), b))))
	return r
}

func (r replica) seal() replica {
	check(r.Seal(r.t.Context()))
	return r
}

func (r replica) upload(u *Uploader, options Options) (Saved, error) {
	image := must(r.Image())
	defer image.Release()
	return u.Upload(r.t.Context(), image, options)
}

func (r replica) texts() (texts []string) {
	s := must(r.Pin())
	defer s.Release()
	for _, view := range s.Segments {
		for _, block := range view.Blocks {
			for row, text := range vectortest.Texts(must(must(block.Column(&pairs.Columns[1])).Decode())) {
				if block.Hidden == nil || !block.Hidden.ContainsInt(row) {
					texts = append(texts, text)
				}
			}
		}
	}
	slices.Sort(texts)
	return texts
}

// restores checks that a checkpoint, downloaded into fs just before a power cut, has some rows.
func restores(t *testing.T, a *Archive, index string, fs *vfs.Mem, want []string) {
	t.Helper()
	rows, err := a.Download(t.Context(), index, fs, "/t")
	if err != nil {
		t.Fatal(err)
	}
	r := openReplica(t, fs.Crash(nil))
	if got := r.texts(); !slices.Equal(got, want) || rows != int64(len(want)) {
		t.Fatalf("restored %d rows, %v, want %v", rows, got, want)
	}
	check(r.Close())
}

// A watchedFS counts how often the bytes of a mapped file are asked for.
type watchedFS struct {
	vfs.FS
	reads atomic.Int64
}

func (w *watchedFS) Map(path string) (vfs.Mapping, error) {
	mapping, err := w.FS.Map(path)
	return &watchedMapping{mapping, w}, err
}

type watchedMapping struct {
	vfs.Mapping
	fs *watchedFS
}

func (m *watchedMapping) Bytes() []byte {
	m.fs.reads.Add(1)
	return m.Mapping.Bytes()
}
