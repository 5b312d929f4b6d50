{{/* Short enough for a suffix, and then for the hash that a StatefulSet adds to its pods' labels. */}}
{{- define "gamay.name" -}}
{{- ternary .Release.Name (printf "%s-gamay" .Release.Name) (contains "gamay" .Release.Name) | trunc 44 | trimSuffix "-" -}}
{{- end }}

{{/* The domain in which each server has its pod's name. */}}
{{- define "gamay.peerDomain" -}}
{{ include "gamay.name" . }}-peers.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "gamay.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (ternary (include "gamay.name" .) "default" .Values.serviceAccount.create) }}
{{- end }}

{{/* These two take a dict of root and component. */}}
{{- define "gamay.selector" -}}
app.kubernetes.io/name: gamay
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "gamay.labels" -}}
{{ include "gamay.selector" . }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}
