apiVersion: v2
name: gamay
description: A Gamay cluster, on an etcd, a Kafka and an object store that you already run
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
