# Each value that ends in "Secret" is the name of a Secret in the release's namespace. The chart holds no secret itself.

image:
  # Required: an image that was built from the Dockerfile.
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

etcd:
  # Required, like https://etcd-0.etcd:2379.
  endpoints: []
  prefix: /gamay
  # Its ca.crt is trusted in place of the system's authorities.
  caSecret: ""
  # Its tls.crt and tls.key are presented to etcd.
  clientSecret: ""
  user: ""
  # Its password is the user's.
  passwordSecret: ""

deepStore:
  # Required, like s3://bucket/prefix?region=eu-west-1. For the service account's role add &credentials=role. A file://
  # folder must be one that all pods share, through extraVolumes.
  url: ""
  # Its AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are the keys.
  keysSecret: ""
  # Its ca.crt is trusted in place of the system's authorities.
  caSecret: ""

# The Kafka that keeps pushed rows. Without one, pushes are refused. Each table's config names its own Kafka.
kafka:
  brokers: []
  # Its client.properties holds the settings for TLS and SASL. The Secret's other files are in /secrets/kafka too.
  configSecret: ""

# Between members.
peers:
  # Required unless TLS is mutual. Its secret has at least 16 characters.
  sharedSecret: ""
  # Its ca.crt, tls.crt and tls.key turn TLS on. helm install prints the name that the certificate needs.
  tlsSecret: ""
  mutualTLS: false

# The HTTP API and the console.
api:
  # Required. Its credentials has lines like "user ana admin PASSWORD".
  credentialsSecret: ""
  # Its tls.crt and tls.key turn HTTPS on.
  tlsSecret: ""
  # The names beyond Kubernetes's own that requests may use, such as an ingress's.
  allowedHosts: []
  # The host, or host:port, that the discovery routes give to clients. The default is the Service.
  advertise: ""

# Runs without api.credentialsSecret and peers.sharedSecret: whoever can reach a pod is an admin.
insecureNoAuth: false

service:
  type: ClusterIP
  annotations: {}
  # No answer is older than the one before it from the same broker, so a client is kept with one.
  sessionAffinity: ClientIP

serviceAccount:
  create: true
  name: ""
  annotations: {}

# The members that are both controller and broker. They keep nothing on disk.
brokers:
  replicas: 2
  maxUnavailable: 1
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}
  extraArgs: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  # The default prefers a node for each.
  affinity: {}

servers:
  # Before lowering this, run gamay cluster drain on the highest pods.
  replicas: 3
  # Keep this below the tables' replication.
  maxUnavailable: 1
  # A server is ready before it has caught up with Kafka, so a rolling update waits this long before it goes on.
  minReadySeconds: 30
  storage:
    size: 100Gi
    className: ""
  resources:
    requests: {cpu: "2", memory: 8Gi}
    limits: {memory: 8Gi}
  extraArgs: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

leaseTime: 10s
replaceAfter: 5m
checkpointInterval: 5m

# For all pods. A table config can name a variable that starts with GAMAY_SECRET_.
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
