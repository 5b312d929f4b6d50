{{- $name := include "gamay.name" . }}
{{- $advertise := .Values.api.advertise | default (printf "%s.%s.svc:8099" $name .Release.Namespace) }}
{{- $flags := list "--roles=controller,broker" "--broker-listen=:8099" (print "--advertise=" $advertise) "--shutdown-delay=5s" }}
{{- $pod := dict "root" . "component" "broker" "values" .Values.brokers "flags" $flags "port" (dict "name" "broker" "containerPort" 8099) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-broker
  labels: {{- include "gamay.labels" $pod | nindent 4 }}
spec:
  replicas: {{ .Values.brokers.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "gamay.selector" $pod | nindent 6 }}
  template: {{- include "gamay.pod" $pod | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "gamay.labels" $pod | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  sessionAffinity: {{ .Values.service.sessionAffinity }}
  selector: {{- include "gamay.selector" $pod | nindent 4 }}
  ports:
    - {name: http, port: 9000, targetPort: http}
    - {name: broker, port: 8099, targetPort: broker}
