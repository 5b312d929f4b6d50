package checkpoint

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/table"
)

// An Uploader takes one shard's checkpoints during one term of its lease, one at a time.
type Uploader struct {
	archive *Archive
	shard   string // its folder
	last    age
	// hashes spares reading a sealed file again: it has the SHA-256 of each of its pieces.
	hashes map[table.SealedID][]string
}

// Uploader returns an uploader for the holder of a shard's lease. Each holder's term is greater than all before it.
func (a *Archive) Uploader(generation string, shard int, term int64) *Uploader {
	return &Uploader{
		archive: a, shard: fmt.Sprintf("%s/%s/%d", a.cluster, generation, shard), last: age{term: uint64(term)},
		hashes: map[table.SealedID][]string{},
	}
}

// Options say what a checkpoint follows.
type Options struct {
	// Base is the index of the shard's latest committed checkpoint, as read during this term, or empty if there is none.
	// The new one may be committed only in its place.
	Base string
	// Purged says that Base may hold what a purge has erased, so that Clean must not keep it.
	Purged bool
}

// Saved describes a checkpoint that is whole in the store.
type Saved struct {
	Index string // the key to commit
	Rows  int64
	Bytes int64 // of all its files
	Sent  int64 // of those, what the store did not have yet
}

// Upload stores an image, which it borrows and uses up. What a failed call sent need not be sent again, and what the
// store has lost of Base is sent again.
func (u *Uploader) Upload(ctx context.Context, image *table.Image, options Options) (Saved, error) {
	up := &upload{
		Uploader: u,
		index:    index{Format: formatVersion, Step: table.StepOf(image.Cursors)},
		stored:   map[string]piece{}, seen: map[table.SealedID][]string{},
	}
	if err := up.begin(ctx, options); err != nil {
		return Saved{}, err
	}
	if err := up.sendFiles(ctx, image); err != nil {
		return Saved{}, err
	}
	u.hashes = up.seen // without the files that merges have replaced
	data, err := json.Marshal(up.index)
	if err != nil {
		return Saved{}, err
	}
	if len(data) > maxIndexSize {
		return Saved{}, fmt.Errorf("shard %s has too many files for one checkpoint: give the table more shards", u.shard)
	}
	saved := Saved{Index: path.Join(u.shard, string(u.last.name(hashOf(data))+indexSuffix)), Rows: image.Rows, Sent: up.sent}
	up.index.eachPiece(func(p piece) { saved.Bytes += p.Size })
	if err := u.archive.store.Put(ctx, saved.Index, data); err != nil {
		return Saved{}, err
	}
	return saved, nil
}

// An upload is one call of Upload.
type upload struct {
	*Uploader
	index  index
	stored map[string]piece // by hash: the pieces that it may name, which are in the store or on their way
	seen   map[table.SealedID][]string
	sent   int64
	puts   *errgroup.Group
}

// begin takes the upload's number, and finds the pieces that the fencing rule lets it use.
func (up *upload) begin(ctx context.Context, options Options) error {
	var baseAge age
	inBase := map[objectName]int64{}
	if options.Base != "" {
		shard, name, err := up.archive.split(options.Base)
		if err != nil {
			return err
		}
		if baseAge, _ = name.age(); shard != up.shard || baseAge.term > up.last.term {
			return fmt.Errorf("checkpoint %s is of another shard than %s, or of a later term than %d", options.Base, up.shard, up.last.term)
		}
		if baseAge.after(up.last) {
			up.last = baseAge
		}
		base, err := up.archive.readIndexIfSound(ctx, shard, name)
		if err != nil {
			return err
		}
		if base != nil {
			base.eachPiece(func(p piece) { inBase[p.Object] = p.Size })
			if !options.Purged {
				up.index.Previous = name
			}
		}
	}
	up.last.number++
	objects, err := up.archive.store.List(ctx, up.shard)
	for _, object := range objects {
		name := nameWithin(up.shard, object.Key)
		made, ours := name.age()
		size, named := inBase[name]
		leftOver := ours && made.after(baseAge) && up.last.after(made) && path.Ext(string(name)) == ""
		if named && size == object.Size || leftOver {
			up.stored[name.hash()] = piece{Object: name, Size: object.Size}
		}
	}
	return err
}

func (up *upload) sendFiles(ctx context.Context, image *table.Image) error {
	up.puts, ctx = errgroup.WithContext(ctx)
	up.puts.SetLimit(requests)
	err := image.FilesExcept(up.reuse, func(f table.ImageFile) error {
		var hashes []string
		cutter := &cutter{ctx: ctx, archive: up.archive, left: f.Size, take: func(data []byte, release func()) {
			hashes = append(hashes, up.send(ctx, data, release))
		}}
		if err := cutter.cut(f.Write); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		up.add(f.Name, f.Sealed, hashes)
		return nil
	})
	if failed := up.puts.Wait(); failed != nil {
		return failed // which is what stopped the files, if anything did
	}
	return err
}

// reuse adds a sealed file without reading it, if it was read before and all of it is in the store.
func (up *upload) reuse(name string, id table.SealedID) bool {
	hashes, known := up.hashes[id]
	if !known || slices.ContainsFunc(hashes, func(hash string) bool { return up.stored[hash].Object == "" }) {
		return false
	}
	up.add(name, id, hashes)
	return true
}

// send starts to store a piece unless it is there, and returns its hash.
func (up *upload) send(ctx context.Context, data []byte, release func()) string {
	hash, size := hashOf(data), int64(len(data))
	if up.stored[hash].Size == size {
		release()
		return hash
	}
	name := up.last.name(hash)
	up.stored[hash], up.sent = piece{Object: name, Size: size}, up.sent+size
	up.puts.Go(func() error {
		defer release()
		return up.archive.store.Put(ctx, path.Join(up.shard, string(name)), data)
	})
	return hash
}

func (up *upload) add(name string, id table.SealedID, hashes []string) {
	f := file{Name: name}
	for _, hash := range hashes {
		f.Pieces = append(f.Pieces, up.stored[hash])
	}
	up.index.Files = append(up.index.Files, f)
	if id != (table.SealedID{}) {
		up.hashes[id], up.seen[id] = hashes, hashes
	}
}
