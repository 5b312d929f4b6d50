// Package state defines the records that a cluster keeps in etcd, and pure functions on them.
//
// A [Table] names a [Generation], which is one filling of it. A generation is cut into shards, and each shard is
// placed on servers. Replicas never talk to each other. They hold the same rows because they start at the same
// offsets and make each change, a [Step], at the same offsets.
//
// A step is written twice. Without its offsets it tells replicas to stand still and say where, in their [Report].
// Then it is fixed at offsets that none of them has passed. [Generation.Next] tells a replica what to do.
//
// Records that come from a view are shared, and must not be changed.
package state

// Format is the version of the records that this release writes, and the newest that it reads.
const Format = 1
