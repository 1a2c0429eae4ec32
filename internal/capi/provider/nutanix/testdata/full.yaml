apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: lab, namespace: team}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: NutanixDatacenterConfig, name: site}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: "192.0.2.10"}
    machineGroupRef: {kind: NutanixMachineConfig, name: small}
    certSans: [api.lab.example, 127.0.0.1]
  workerNodeGroupConfigurations:
    - name: apps
      count: 5
      machineGroupRef: {kind: NutanixMachineConfig, name: large}
    - name: batch
      count: 1
      machineGroupRef: {kind: NutanixMachineConfig, name: large}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: NutanixDatacenterConfig
metadata: {name: site, namespace: team}
spec:
  endpoint: prism.example
  port: 9440
  insecure: true
  credentialRef: {kind: Secret, name: prism}
  ccmExcludeNodeIPs: [192.0.2.11, 10.0.0.0/8, 192.0.2.20-192.0.2.29]
  failureDomains:
    - name: east
      cluster: {type: name, name: rack-1}
      subnets: [{type: name, name: nodes-1}, {type: name, name: storage-1}]
      workerMachineGroups: [apps]
    - name: west
      cluster: {type: uuid, uuid: 00000000-0000-4000-8000-000000000002}
      subnets: [{type: name, name: nodes-2}]
      workerMachineGroups: [apps]
  additionalTrustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBRjCB+aADAgECAhRON/MFSly2i4JcrQk4bZjEUfiWgzAFBgMrZXAwGDEWMBQG
    A1UEAwwNcHJpc20uZXhhbXBsZTAgFw0yNjEyMjUxNTU2NDNaGA8yMTI2MTIwMTE1
    NTY0M1owGDEWMBQGA1UEAwwNcHJpc20uZXhhbXBsZTAqMAUGAytlcAMhAB/PAHU2
    Jb3s24PplPhLvhxsYy5yEsyK1O58kHH1x613o1MwUTAdBgNVHQ4EFgQUEiq4BsDf
    rzefHpsy+2HNzfJycaIwHwYDVR0jBBgwFoAUEiq4BsDfrzefHpsy+2HNzfJycaIw
    DwYDVR0TAQH/BAUwAwEB/zAFBgMrZXADQQBi/Bs5/8m5nnuFwGULSa0MuYA2yxva
    xC1Cid0x+OXGthQCeRzxxyCI1Qn0GYDI2N4mHIp/0MyrrZQNIcYJ7LgM
    -----END CERTIFICATE-----
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: NutanixMachineConfig
metadata: {name: small, namespace: team}
spec:
  osFamily: ubuntu
  vcpuSockets: 2
  vcpusPerSocket: 1
  memorySize: 4Gi
  systemDiskSize: 40Gi
  image: {type: name, name: ubuntu-1-34, uuid: unused}
  cluster: {type: name, name: main}
  subnet: {type: name, name: nodes}
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6Jl+SfRUc+FE1qG354dZpHEK4EOoC6i0PlMQWNeqBL]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: NutanixMachineConfig
metadata: {name: large, namespace: team}
spec:
  osFamily: ubuntu
  vcpuSockets: 4
  vcpusPerSocket: 2
  memorySize: 32Gi
  systemDiskSize: 80Gi
  bootType: uefi
  image: {type: uuid, uuid: 00000000-0000-4000-8000-000000000001}
  cluster: {type: name, name: main}
  subnet: {type: name, name: nodes}
  project: {type: name, name: lab}
  additionalCategories: [{key: tier, value: "1"}]
  gpus: [{type: name, name: Ampere 40}, {type: deviceID, deviceID: 8757}]
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6Jl+SfRUc+FE1qG354dZpHEK4EOoC6i0PlMQWNeqBL]}]
---
apiVersion: metalsync.io/v1alpha1
kind: VersionCatalog
metadata: {name: default, namespace: team}
spec:
  releases: [{nutanixCloudControllerImage: "registry.example/nutanix:v1"}]
