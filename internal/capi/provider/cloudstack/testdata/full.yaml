apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: lab, namespace: team}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: CloudStackDatacenterConfig, name: site}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: "192.0.2.10:8443"}
    machineGroupRef: {kind: CloudStackMachineConfig, name: small}
  workerNodeGroupConfigurations:
    - name: apps
      count: 5
      machineGroupRef: {kind: CloudStackMachineConfig, name: large}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackDatacenterConfig
metadata: {name: site, namespace: team}
spec:
  availabilityZones:
    - name: east
      credentialsRef: global
      domain: ROOT/lab
      account: ops
      managementApiEndpoint: https://cloud.example:8443/client/api
      zone: {name: zone-1, network: {name: nodes}}
    - name: west
      credentialsRef: west
      domain: ROOT
      managementApiEndpoint: https://cloud.example:8443/client/api
      zone: {id: "2", network: {id: "20"}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackMachineConfig
metadata: {name: small, namespace: team}
spec:
  template: {name: rhel-1-34}
  computeOffering: {name: small}
  affinity: anti
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6Jl+SfRUc+FE1qG354dZpHEK4EOoC6i0PlMQWNeqBL]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackMachineConfig
metadata: {name: large, namespace: team}
spec:
  template: {id: "7"}
  computeOffering: {id: "8"}
  affinityGroupIds: ["9"]
  userCustomDetails: {nested: "true"}
  diskOffering: {name: custom, customSizeInGB: 100, mountPath: /data, device: /dev/vdb, filesystem: ext4, label: data}
  symlinks: {/var/log/pods: /data/pods, /var/lib/containerd: /data/containerd}
  users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6Jl+SfRUc+FE1qG354dZpHEK4EOoC6i0PlMQWNeqBL]}]
