{{/* What a member would refuse to start with is refused here, by the name of its value. */}}
{{- define "gamay.check" -}}
{{- $v := .Values }}
{{- if not $v.insecureNoAuth }}
{{- $_ := required "api.credentialsSecret is required, unless insecureNoAuth is true" $v.api.credentialsSecret }}
{{- if not $v.peers.mutualTLS }}
{{- $_ := required "peers.sharedSecret is required, unless peers.mutualTLS or insecureNoAuth is true" $v.peers.sharedSecret }}
{{- end }}
{{- end }}
{{- if $v.peers.mutualTLS }}
{{- $_ := required "peers.mutualTLS needs peers.tlsSecret" $v.peers.tlsSecret }}
{{- end }}
{{- if ne (empty $v.etcd.user) (empty $v.etcd.passwordSecret) }}
{{- fail "etcd.user and etcd.passwordSecret go together" }}
{{- end }}
{{- if and $v.kafka.configSecret (not $v.kafka.brokers) }}
{{- fail "kafka.configSecret needs kafka.brokers" }}
{{- end }}
{{- end }}

{{/* The Secrets to mount, by their folder under /secrets. Some are empty. */}}
{{- define "gamay.secrets" -}}
credentials: {{ .Values.api.credentialsSecret | quote }}
api-tls: {{ .Values.api.tlsSecret | quote }}
etcd-ca: {{ .Values.etcd.caSecret | quote }}
etcd-client: {{ .Values.etcd.clientSecret | quote }}
etcd-password: {{ .Values.etcd.passwordSecret | quote }}
store-ca: {{ .Values.deepStore.caSecret | quote }}
kafka: {{ .Values.kafka.configSecret | quote }}
peers: {{ .Values.peers.sharedSecret | quote }}
peers-tls: {{ .Values.peers.tlsSecret | quote }}
{{- end }}

{{/* The flags of every member. */}}
{{- define "gamay.flags" -}}
{{- $v := .Values -}}
- "--member-name=$(POD_NAME)"
- "--data-dir=/data/gamay"
- "--listen=:9000"
- "--log-format=json"
- {{ print "--etcd=" (join "," $v.etcd.endpoints | required "etcd.endpoints is required") | quote }}
- {{ print "--etcd-prefix=" $v.etcd.prefix | quote }}
- {{ print "--deep-store=" (required "deepStore.url is required" $v.deepStore.url) | quote }}
- {{ print "--lease-time=" $v.leaseTime | quote }}
- {{ print "--replace-after=" $v.replaceAfter | quote }}
- {{ print "--checkpoint-interval=" $v.checkpointInterval | quote }}
{{- if $v.etcd.caSecret }}
- "--etcd-ca=/secrets/etcd-ca/ca.crt"
{{- end }}
{{- if $v.etcd.clientSecret }}
- "--etcd-cert=/secrets/etcd-client/tls.crt"
- "--etcd-key=/secrets/etcd-client/tls.key"
{{- end }}
{{- with $v.etcd.user }}
- {{ print "--etcd-user=" . | quote }}
- "--etcd-password-file=/secrets/etcd-password/password"
{{- end }}
{{- with $v.kafka.brokers }}
- {{ print "--kafka=" (join "," .) | quote }}
{{- end }}
{{- if $v.kafka.configSecret }}
- "--kafka-config=/secrets/kafka/client.properties"
{{- end }}
{{- if $v.peers.sharedSecret }}
- "--peer-secret-file=/secrets/peers/secret"
{{- end }}
{{- if $v.peers.tlsSecret }}
- "--peer-tls-ca=/secrets/peers-tls/ca.crt"
- "--peer-tls-cert=/secrets/peers-tls/tls.crt"
- "--peer-tls-key=/secrets/peers-tls/tls.key"
{{- end }}
{{- if $v.peers.mutualTLS }}
- "--peer-mutual-tls"
{{- end }}
{{- if $v.api.credentialsSecret }}
- "--credentials-file=/secrets/credentials/credentials"
{{- end }}
{{- if $v.api.tlsSecret }}
- "--tls-cert=/secrets/api-tls/tls.crt"
- "--tls-key=/secrets/api-tls/tls.key"
{{- end }}
{{- with $v.api.allowedHosts }}
- {{ print "--allowed-hosts=" (join "," .) | quote }}
{{- end }}
{{- if $v.insecureNoAuth }}
- "--insecure-no-auth"
{{- end }}
{{- end }}
