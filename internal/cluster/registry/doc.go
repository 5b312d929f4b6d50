// Package registry keeps a member's picture of the cluster, and is the only writer of its keys in etcd.
//
// A [Registry] watches every key and publishes an immutable [View], which stays as it is while etcd is away.
//
// Schemas, tables, views, generations and members change only through [Registry.Update]. Each update rewrites one
// key, the head, on condition that nobody else has since the view that it was worked out from. So updates are
// serial, and whatever one has checked still holds when it takes effect.
//
// A [Session] holds a member's lease, and the keys that end with it: its presence, its replicas' reports, and its
// tenures as controller or as the writer of a shard's checkpoints. A tenure is never trusted by the clock. Each write
// that needs one names its term, and etcd refuses it once the tenure is over.
//
// Start with keys.go, which lists the keys, and view.go. follow.go keeps the view current, and update.go writes.
package registry
