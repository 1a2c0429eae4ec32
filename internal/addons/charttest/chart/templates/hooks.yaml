{{- range $name, $hook := dict "cilium-certs" "post-install,post-upgrade" "cilium-test" "test" "cilium-cleanup" "pre-delete" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $hook | quote }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: hook
          image: registry.example/hook
{{- end }}
