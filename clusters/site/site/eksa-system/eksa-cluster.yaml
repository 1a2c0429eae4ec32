apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata:
  name: site
  namespace: default
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: Metal3DatacenterConfig, name: site}
  gitOpsRef: {kind: FluxConfig, name: site}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: 192.0.2.10}
    machineGroupRef: {kind: Metal3MachineConfig, name: site-control-plane}
  workerNodeGroupConfigurations:
    - name: general
      count: 2
      machineGroupRef: {kind: Metal3MachineConfig, name: site-workers}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3DatacenterConfig
metadata:
  name: site
  namespace: default
spec:
  hostNamespace: metal
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3MachineConfig
metadata:
  name: site-control-plane
  namespace: default
spec:
  hostSelector:
    matchLabels: {size: small}
  image:
    url: https://images.example/ubuntu-24.04-kubernetes-1.34.raw
    checksum: https://images.example/SHA256SUMS
    checksumType: sha256
    format: raw
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3MachineConfig
metadata:
  name: site-workers
  namespace: default
spec:
  hostSelector:
    matchLabels: {size: large}
  image:
    url: https://images.example/ubuntu-24.04-kubernetes-1.34.raw
    checksum: https://images.example/SHA256SUMS
    checksumType: sha256
    format: raw
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: FluxConfig
metadata:
  name: site
  namespace: default
spec:
  git:
    repositoryUrl: ssh://git@git.example/ops/fleet
