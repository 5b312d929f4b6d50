# A cluster with TLS and credentials on every link. gamay/values.yaml says what each Secret holds.
#
#   helm install gamay deploy/helm/gamay --values deploy/helm/example-values.yaml
image: {repository: example.com/gamay, tag: "1.0.0"}
etcd:
  endpoints: ["https://etcd-0.etcd:2379", "https://etcd-1.etcd:2379", "https://etcd-2.etcd:2379"]
  caSecret: etcd-client
  clientSecret: etcd-client
  user: gamay
  passwordSecret: etcd-password
deepStore:
  url: s3://gamay/checkpoints?endpoint=https://objects.example.com&region=eu-west-1
  keysSecret: store-keys
  caSecret: store-ca
kafka:
  brokers: ["kafka-0.kafka:9093", "kafka-1.kafka:9093"]
  configSecret: kafka-client
peers: {sharedSecret: gamay-peers, tlsSecret: gamay-peers-tls, mutualTLS: true}
api:
  credentialsSecret: gamay-credentials
  tlsSecret: gamay-tls
  allowedHosts: [gamay.example.com]
