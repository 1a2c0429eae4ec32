apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: shop, namespace: site}
spec:
  kubernetesVersion: "1.31"
  datacenterRef: {kind: TinkerbellDatacenterConfig, name: shop}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.128.0.0/14]}
    services: {cidrBlocks: [10.96.0.0/12]}
  proxyConfiguration: {httpProxy: "192.0.2.3:3128", httpsProxy: "192.0.2.3:3128"}
  registryMirrorConfiguration: {endpoint: mirror.example}
  controlPlaneConfiguration:
    count: 1
    endpoint: {host: 192.0.2.10}
    machineGroupRef: {kind: TinkerbellMachineConfig, name: plain}
  workerNodeGroupConfigurations:
  - {name: tills, count: 2, machineGroupRef: {kind: TinkerbellMachineConfig, name: custom}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellDatacenterConfig
metadata: {name: shop, namespace: site}
spec:
  tinkerbellIP: 192.0.2.2
  metadataPort: 50061
  osImageURL: https://images.example/ubuntu-1-31.gz
  hookImagesURLPath: https://images.example/hook
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellMachineConfig
metadata: {name: plain, namespace: site}
spec:
  osFamily: ubuntu
  hardwareSelector: {control: "true"}
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAA]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellMachineConfig
metadata: {name: custom, namespace: site}
spec:
  osFamily: ubuntu
  templateRef: {kind: TinkerbellTemplateConfig, name: custom}
  hardwareAffinity:
    required: [{labelSelector: {matchExpressions: [{key: till, operator: Exists}]}}]
    preferred: [{weight: 10, hardwareAffinityTerm: {labelSelector: {matchLabels: {new: "true"}}}}]
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAA]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellTemplateConfig
metadata: {name: custom, namespace: site}
spec:
  template:
    version: "0.1"
    name: custom
    id: ""
    global_timeout: 600
    tasks:
    - name: install
      worker: "{{.device_1}}"
      actions:
      - name: stream
        image: public.ecr.aws/tools/stream:v1
        timeout: 60
        environment:
          DEST_DISK: '{{ if eq (index .Hardware.Disks 0) "/dev/a rather long name, which an encoder would like to fold" }}a{{ else }}b{{ end }}'
          IMG_URL: https://ops:hunter2@images.example/ubuntu.gz
          REGISTRY_PASSWORD: hunter2
