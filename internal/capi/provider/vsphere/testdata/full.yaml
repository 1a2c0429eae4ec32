apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: lab, namespace: team}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: VSphereDatacenterConfig, name: site}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: "192.0.2.10"}
    machineGroupRef: {kind: VSphereMachineConfig, name: small}
    taints: [{key: dedicated, value: system, effect: NoExecute}]
  workerNodeGroupConfigurations:
    - name: apps
      count: 5
      machineGroupRef: {kind: VSphereMachineConfig, name: large}
      failureDomains: [east]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereDatacenterConfig
metadata: {name: site, namespace: team}
spec:
  server: vcenter.example
  datacenter: dc
  network: /dc/network/nodes
  thumbprint: "AB:CD"
  insecure: false
  failureDomains:
    - {name: east, computeCluster: rack-1, resourcePool: /dc/host/rack-1/Resources, datastore: /dc/datastore/east, folder: /dc/vm/east, network: /dc/network/east}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereMachineConfig
metadata: {name: small, namespace: team}
spec:
  osFamily: ubuntu
  template: /dc/vm/ubuntu-1-34
  datastore: /dc/datastore/main
  resourcePool: "*/Resources"
  folder: ""
  numCPUs: 2
  memoryMiB: 8192
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6Jl+SfRUc+FE1qG354dZpHEK4EOoC6i0PlMQWNeqBL]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereMachineConfig
metadata: {name: large, namespace: team}
spec:
  osFamily: redhat
  template: /dc/vm/rhel-1-34
  datastore: /dc/datastore/main
  resourcePool: "*/Resources"
  folder: /dc/vm/lab
  numCPUs: 8
  memoryMiB: 32768
  diskGiB: 80
  cloneMode: linkedClone
  storagePolicyName: "true"
  tags: ["urn:vmomi:InventoryServiceTag:1:GLOBAL"]
  networks: [/dc/network/nodes, /dc/network/storage]
  hostOSConfiguration: {ntpConfiguration: {servers: [time.example]}}
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6Jl+SfRUc+FE1qG354dZpHEK4EOoC6i0PlMQWNeqBL]}]
---
apiVersion: metalsync.io/v1alpha1
kind: VersionCatalog
metadata: {name: default, namespace: team}
spec:
  releases: [{vsphereCloudControllerImage: "registry.example/vsphere:v1"}]
