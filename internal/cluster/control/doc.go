// Package control changes a cluster: its catalog on request, and the rest as the elected controller sees fit.
//
// Any member may change the catalog. A change is checked by package define against one view, and stored only if that
// view is still current, so of two changes made at once both hold or one is refused. A change to a running table is a
// step (steps.go), which its requester also fixes, so that no change waits for a controller.
//
// The controller (lead.go) places replicas, finishes the steps of requesters that died, swaps rebuilt generations in,
// and cleans up. It keeps nothing but clocks, so a successor goes on from the records, and etcd refuses the writes of
// one that has been deposed. What it decides about replicas is a pure function, in placement.go,
// which bundle.go extends to keep the tables of a materialized view together; arrange.go gives it its input.
//
// Start with configs.go, which stores a change through edit.go and steps.go. offsets.go chooses where a step happens.
// pause.go, reload.go, purge.go, rebuild.go, columns.go, views.go and members.go each have one kind of request.
package control
