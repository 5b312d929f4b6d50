// Package checkpoint copies a table's image to a deep store, and back into a folder that table.Open takes. It knows
// nothing of etcd: a checkpoint counts once its caller has committed the key of its index there.
// Start with upload.go and download.go.
//
// # Objects
//
//	CLUSTER/GENERATION/SHARD/TERM/NUMBER-SHA256         a piece: up to 16 MiB of one file
//	CLUSTER/GENERATION/SHARD/TERM/NUMBER-SHA256.index   the files of a checkpoint, and the pieces of each
//
// TERM is that of the shard's lease, and NUMBER counts the uploads; the two order a shard's objects by age. SHA256 is
// of the object's bytes, so an index's key vouches for the whole checkpoint. No object is ever changed.
//
// An index is JSON. format is 1; step is the last that the replica had done; previous, if present, is the index that
// this one replaced and keeps alive for the downloads under way; and each of files has a name and pieces, with an object
// and a size each. Objects are named from TERM on.
//
// A piece that the last checkpoint has is not sent again. That covers every sealed file, which is not even read again,
// and the full blocks at the start of a large consuming segment.
//
// # Fencing
//
// A checkpoint names only objects of the one that it replaces, and objects that are newer than that one. So an object
// that is no newer than some committed checkpoint, and is not part of it, is part of no later one either. Clean removes
// only those. It is therefore safe with any committed checkpoint, however stale: a lease holder that wakes from a
// pause can waste space until the next Clean, and can harm nothing.
package checkpoint
