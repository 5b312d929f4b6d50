// Package cluster tests many gamay processes together, with a real etcd and a real S3-compatible store, and Kafka's
// protocol from kfake. It also tests the Helm chart and make cluster. install.sh fetches what it runs.
//
// The fault test keeps a stream and queries going while it breaks one thing after another. Each row carries its
// partition and its offset, so that any answer tells which prefix of each partition it claims to be, and the model
// knows what each prefix holds. Start reading at faults_test.go.
package cluster
