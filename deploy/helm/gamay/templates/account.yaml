{{- if .Values.serviceAccount.create -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "gamay.serviceAccount" . }}
  labels: {{- include "gamay.labels" (dict "root" . "component" "account") | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
