// Package replicatest runs hosts and routers inside a test, with a fault at hand between any two parts: servers whose
// power can be cut, that can freeze or lose etcd, and a store that can be away. Package clustertest has whole members.
package replicatest
