package checkpoint

import (
	"context"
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

// Generations returns the ids of those that have objects, and perhaps of some that had.
func (a *Archive) Generations(ctx context.Context) ([]string, error) {
	return a.store.Folders(ctx, a.cluster)
}

// RemoveGeneration deletes every checkpoint of every shard of a generation.
func (a *Archive) RemoveGeneration(ctx context.Context, generation string) error {
	// Not path.Join: the store must see an empty id, and refuse it.
	return a.removeWhere(ctx, a.cluster+"/"+generation, func(string) bool { return true })
}

// Clean deletes the objects of a shard that a committed checkpoint has left behind: older checkpoints but the one that
// it keeps, and what failed uploads left. If it has been cleaned away itself, the cause is deepstore.ErrNotFound.
func (a *Archive) Clean(ctx context.Context, committed string) error {
	shard, object, err := a.split(committed)
	if err != nil {
		return err
	}
	latest, err := a.readIndex(ctx, shard, object)
	if err != nil {
		return err
	}
	needed := map[objectName]bool{object: true}
	latest.eachPiece(func(p piece) { needed[p.Object] = true })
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
	return a.removeWhere(ctx, shard, func(key string) bool {
		name := nameWithin(shard, key)
		age, ours := name.age()
		return ours && !age.after(bound) && !needed[name]
	})
}

func (a *Archive) removeWhere(ctx context.Context, folder string, unused func(key string) bool) error {
	objects, err := a.store.List(ctx, folder)
	if err != nil {
		return err
	}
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
