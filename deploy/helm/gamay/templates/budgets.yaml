{{- range $component, $values := dict "broker" .Values.brokers "server" .Values.servers }}
{{- $pods := dict "root" $ "component" $component }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "gamay.name" $ }}-{{ $component }}
  labels: {{- include "gamay.labels" $pods | nindent 4 }}
spec:
  maxUnavailable: {{ $values.maxUnavailable }}
  selector:
    matchLabels: {{- include "gamay.selector" $pods | nindent 6 }}
{{- end }}
