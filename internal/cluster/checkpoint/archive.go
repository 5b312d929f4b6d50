package checkpoint

import (
	"context"
	"fmt"
	"path"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/gamay-db/gamay/internal/cluster/deepstore"
)

const (
	maxPieceSize = 16 << 20
	// piecesInMemory bounds what all transfers of an Archive hold together, in pieces of the full size.
	piecesInMemory = 4
	// requests is how many one call has under way at once.
	requests = 8
)

// An Archive is one cluster's checkpoints in a store. A process has one, and its methods may be called at once.
type Archive struct {
	store     deepstore.Store
	cluster   string
	pieceSize int64
	memory    *semaphore.Weighted // in bytes
}

// New returns the archive of the cluster with an id. Clusters may share a store, and leave each other's objects alone.
func New(store deepstore.Store, cluster string) *Archive {
	return &Archive{store: store, cluster: cluster, pieceSize: maxPieceSize, memory: semaphore.NewWeighted(piecesInMemory * maxPieceSize)}
}

// RemoveGeneration deletes every checkpoint of every shard of a generation.
func (a *Archive) RemoveGeneration(ctx context.Context, generation string) error {
	// Not path.Join: the store must see an empty id, and refuse it.
	objects, err := a.store.List(ctx, a.cluster+"/"+generation)
	if err != nil {
		return err
	}
	return a.removeWhere(ctx, objects, func(string) bool { return true })
}

// Clean deletes the objects of a shard that a committed checkpoint has left behind: older checkpoints but the one that
// it keeps, and what failed uploads left. If the store lacks any of the checkpoint itself, nothing is deleted, and the
// cause is deepstore.ErrNotFound.
func (a *Archive) Clean(ctx context.Context, committed string) error {
	shard, object, err := a.split(committed)
	if err != nil {
		return err
	}
	latest, err := a.readIndex(ctx, shard, object)
	if err != nil {
		return err
	}
	objects, err := a.store.List(ctx, shard)
	if err != nil {
		return err
	}
	needed := map[objectName]bool{}
	latest.eachPiece(func(p piece) { needed[p.Object] = true })
	missing := len(needed)
	for _, o := range objects {
		if needed[nameWithin(shard, o.Key)] {
			missing--
		}
	}
	if missing > 0 {
		return fmt.Errorf("deep store %s: %d pieces of %s: %w", a.store, missing, committed, deepstore.ErrNotFound)
	}
	needed[object] = true
	if latest.Previous != "" {
		previous, err := a.readIndexIfSound(ctx, shard, latest.Previous)
		if err != nil {
			return err
		}
		if previous != nil {
			needed[latest.Previous] = true
			previous.eachPiece(func(p piece) { needed[p.Object] = true })
		}
	}
	bound, _ := object.age()
	return a.removeWhere(ctx, objects, func(key string) bool {
		name := nameWithin(shard, key)
		age, ours := name.age()
		return ours && !age.after(bound) && !needed[name]
	})
}

// Newest returns the index and the step of the last checkpoint that was uploaded after one, or no index if none was.
// It is for a catalog that was restored from a snapshot, and names a checkpoint that has been cleaned away since.
func (a *Archive) Newest(ctx context.Context, after string) (key string, step uint64, err error) {
	shard, named, err := a.split(after)
	if err != nil {
		return "", 0, err
	}
	objects, err := a.store.List(ctx, shard)
	newest := named
	latest, _ := named.age()
	for _, object := range objects {
		name := nameWithin(shard, object.Key)
		if made, _ := name.age(); name.isIndex() && made.after(latest) {
			newest, latest = name, made
		}
	}
	if err != nil || newest == named {
		return "", 0, err
	}
	x, err := a.readIndex(ctx, shard, newest)
	if err != nil {
		return "", 0, err
	}
	return path.Join(shard, string(newest)), x.Step, nil
}

func (a *Archive) removeWhere(ctx context.Context, objects []deepstore.Object, unused func(key string) bool) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, object := range objects {
		if running.Err() == nil && unused(object.Key) {
			group.Go(func() error { return a.store.Delete(running, object.Key) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// get returns an object whose bytes are those that its name promises.
func (a *Archive) get(ctx context.Context, shard string, name objectName, limit int64) ([]byte, error) {
	key := path.Join(shard, string(name))
	data, err := a.store.Get(ctx, key, limit)
	if err == nil && hashOf(data) != name.hash() {
		return nil, a.damage(key, "its bytes do not have the SHA-256 in its name")
	}
	return data, err
}
