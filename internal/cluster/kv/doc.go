// Package kv is the little of etcd that a cluster uses: keys with revisions, transactions, a watch and leases.
//
// [Dial] gives a [Store] on etcd, and [Memory] gives its twin, which tests can cut off. contract_test.go holds both to
// the same contract, and takes in etcd when it is run with -etcd=PROGRAM. A store retries nothing, because only its
// caller knows what is safe to do twice.
//
// Start with kv.go, which has the contract.
package kv
