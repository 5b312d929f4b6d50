// Package host runs the replicas that a cluster places on one server, and answers the brokers' calls for them.
//
// Replicas never talk to each other. Each reads its topics on its own, and does every step at the offsets that the
// catalog has fixed, so all that stand at one position hold the same rows.
//
// A replica is one goroutine that moves between stages:
//
//	opening      opens the copy on disk                                                   open.go
//	restoring    makes a copy from the shard's checkpoint, or an empty one                restore.go
//	following    looks at the catalog and chooses among the next four                     follow.go
//	consuming    has no step ahead: catches up, then reads on                             follow.go
//	holding      stands still and says where, until the step ahead is fixed               follow.go
//	approaching  reads exactly up to that step                                            follow.go
//	performing   does it; most reloads and purges then run beside the feed                step.go, job.go
//	stuck        cannot read on: takes a checkpoint that is further, or waits for one     restore.go
//	replacing    is damaged or has missed a step: starts again, if that loses nothing     restore.go
//
// It publishes a standing (standing.go), which is all that calls (serve.go) and its two other goroutines see of it.
// One of those takes the shard's checkpoints while it has the lease (keeper.go), and one shares truncates with the
// other shards (floor.go). folder.go says what is on disk and why a crash at any point is harmless, and
// rewind.go what happens when etcd has been restored from a snapshot.
//
// The stages learn of the catalog through news.go, wait with wait.go, read through feed.go, and keep the copy's
// definition current with definer.go. host.go starts and drops replicas, and actions.go answers calls that are no query.
//
// A materialized view runs wherever all of its tables serve (views.go), and answers with their positions (view_serve.go).
//
// A replica answers queries once it has caught up, and from then on however far it falls behind: brokers see to it
// that no answer goes backwards. A new table's first replicas answer at once, as on a standalone server.
package host
