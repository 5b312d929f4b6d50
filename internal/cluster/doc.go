// Package cluster puts one member of a cluster together from its roles, and gives the HTTP API the same
// service.Service that a standalone server does.
//
// Every member follows the catalog in etcd (registry), can change it (control) and can call servers (route, peer). A
// server also runs the replicas that are placed on it (host), and a controller stands for election. docs/cluster.md has
// the whole design.
//
// A member's identity is random and lives in its data folder, so a wiped disk is a new member and is never taken to
// hold what the old one did.
//
// Start with member.go, which has the order of starting, and stop.go. service.go and table.go pass each call on, and
// layout.go describes the cluster.
package cluster
