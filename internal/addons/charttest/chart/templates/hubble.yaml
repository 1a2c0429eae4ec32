# As in Cilium's chart, the CA is looked up and the rest is new at each render.
{{- if .Values.hubble.enabled }}
apiVersion: v1
kind: Secret
metadata:
  name: cilium-ca
data:
  ca: {{ lookup "v1" "Secret" .Release.Namespace "cilium-ca" | dig "data" "ca" (randAlpha 16 | b64enc) }}
  leaf: {{ randAlpha 16 | b64enc }}
{{- end }}
