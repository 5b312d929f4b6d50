// Package clustertest runs whole clusters inside a test: real members that call each other over loopback, with etcd's
// twin in memory, a Kafka-protocol broker, and a folder as the deep store.
package clustertest
