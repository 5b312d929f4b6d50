{{- $name := include "gamay.name" . }}
{{- $advertise := printf "--peer-advertise=$(POD_NAME).%s:8098" (include "gamay.peerDomain" .) }}
{{- $flags := list "--roles=server" "--broker-listen=none" "--peer-listen=:8098" $advertise }}
{{- $pod := dict "root" . "component" "server" "values" .Values.servers "flags" $flags "port" (dict "name" "peer" "containerPort" 8098) -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-server
  labels: {{- include "gamay.labels" $pod | nindent 4 }}
spec:
  replicas: {{ .Values.servers.replicas }}
  serviceName: {{ $name }}-peers
  # Servers start together. Updates still take one at a time.
  podManagementPolicy: Parallel
  minReadySeconds: {{ .Values.servers.minReadySeconds }}
  selector:
    matchLabels: {{- include "gamay.selector" $pod | nindent 6 }}
  template: {{- include "gamay.pod" $pod | nindent 4 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.servers.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.servers.storage.size }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-peers
  labels: {{- include "gamay.labels" $pod | nindent 4 }}
spec:
  clusterIP: None
  # Brokers learn from etcd which replicas are ready, and must not wait for DNS as well.
  publishNotReadyAddresses: true
  selector: {{- include "gamay.selector" $pod | nindent 4 }}
  ports:
    - {name: http, port: 9000, targetPort: http}
    - {name: peer, port: 8098, targetPort: peer}
