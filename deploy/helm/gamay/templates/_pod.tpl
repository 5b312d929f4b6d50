{{/* A pod template. It takes a dict of root, component, values (the component's), flags (its own) and port (its second). */}}
{{- define "gamay.pod" -}}
{{- include "gamay.check" .root }}
{{- $v := .root.Values }}
{{- $secrets := include "gamay.secrets" .root | fromYaml }}
{{- $scheme := $v.api.tlsSecret | empty | ternary "HTTP" "HTTPS" -}}
metadata:
  labels: {{- include "gamay.labels" . | nindent 4 }}
  annotations: {{ toJson .values.podAnnotations }}
spec:
  serviceAccountName: {{ include "gamay.serviceAccount" .root }}
  automountServiceAccountToken: false
  # A Service called gamay would otherwise set variables that begin with GAMAY_, and those are flags.
  enableServiceLinks: false
  terminationGracePeriodSeconds: 90
  securityContext: {{ toJson $v.podSecurityContext }}
  nodeSelector: {{ toJson .values.nodeSelector }}
  tolerations: {{ toJson .values.tolerations }}
  {{- with $v.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- if .values.affinity }}
  affinity: {{ toJson .values.affinity }}
  {{- else }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {{- include "gamay.selector" . | nindent 16 }}
  {{- end }}
  containers:
    - name: gamay
      image: "{{ required "image.repository is required" $v.image.repository }}:{{ required "image.tag is required" $v.image.tag }}"
      imagePullPolicy: {{ $v.image.pullPolicy }}
      args:
        - serve
        {{- include "gamay.flags" .root | nindent 8 }}
        {{- range concat .flags .values.extraArgs }}
        - {{ quote . }}
        {{- end }}
      env:
        - name: POD_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        {{- if $v.deepStore.keysSecret }}
        {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
        - name: {{ . }}
          valueFrom: {secretKeyRef: {name: {{ quote $v.deepStore.keysSecret }}, key: {{ . }}}}
        {{- end }}
        {{- end }}
        {{- if $v.deepStore.caSecret }}
        - name: AWS_CA_BUNDLE
          value: /secrets/store-ca/ca.crt
        {{- end }}
        {{- range $v.extraEnv }}
        - {{ toJson . }}
        {{- end }}
      envFrom: {{ toJson $v.extraEnvFrom }}
      ports:
        - {name: http, containerPort: 9000}
        - {{ toJson .port }}
      # The ports open before the tables do, so a long recovery needs no startup probe.
      livenessProbe:
        httpGet: {path: /health/liveness, port: http, scheme: {{ $scheme }}}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /health/readiness, port: http, scheme: {{ $scheme }}}
        periodSeconds: 2
        timeoutSeconds: 5
      resources: {{ toJson .values.resources }}
      securityContext: {{ toJson $v.securityContext }}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
        {{- range $folder, $secret := $secrets }}
        {{- if $secret }}
        - {name: {{ $folder }}, mountPath: /secrets/{{ $folder }}, readOnly: true}
        {{- end }}
        {{- end }}
        {{- range $v.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if eq .component "broker" }}
    - {name: data, emptyDir: {}}
    {{- end }}
    {{- range $folder, $secret := $secrets }}
    {{- if $secret }}
    - {name: {{ $folder }}, secret: {secretName: {{ quote $secret }}, defaultMode: 0440}}
    {{- end }}
    {{- end }}
    {{- range $v.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
