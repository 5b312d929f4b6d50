// Package stack runs the real programs that Gamay works with. A Stack is those that it sits behind: Kafka, Kafka
// Connect with Debezium, PostgreSQL and MariaDB, which test/live/install.sh fetches. A Cluster is Gamay's own members
// with etcd and SeaweedFS, which test/cluster/install.sh fetches.
//
// Each program listens on loopback, keeps its files in one temporary folder, and is a child process that ends with its
// Stack or Cluster or, on Linux, with this process. Start reading at stack.go or cluster.go.
package stack
