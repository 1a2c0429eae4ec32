apiVersion: v1
kind: ConfigMap
metadata:
  name: cilium-config
  namespace: {{ .Release.Namespace }}
  annotations:
data:
  enable-policy: {{ .Values.policyEnforcementMode | quote }}
  routing-mode: {{ .Values.routingMode | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Version | quote }}
---
{{- if .Values.agent }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cilium
  labels: {k8s-app: cilium}
spec:
  selector:
    matchLabels: {k8s-app: cilium}
  template:
    metadata:
      labels: {k8s-app: cilium}
    spec:
      containers:
        - name: cilium-agent
          image: registry.example/cilium:v{{ .Chart.AppVersion }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cilium-operator
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels: {name: cilium-operator}
  template:
    metadata:
      labels: {name: cilium-operator}
    spec:
      containers:
        - name: cilium-operator
          image: registry.example/operator:v{{ .Chart.AppVersion }}
