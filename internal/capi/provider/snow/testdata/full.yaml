apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: lab, namespace: team}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: SnowDatacenterConfig, name: site}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: "192.0.2.10"}
    machineGroupRef: {kind: SnowMachineConfig, name: small}
  workerNodeGroupConfigurations:
    - name: apps
      count: 5
      machineGroupRef: {kind: SnowMachineConfig, name: large}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: SnowDatacenterConfig
metadata: {name: site, namespace: team}
spec:
  identityRef: {kind: Secret, name: devices}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: SnowMachineConfig
metadata: {name: small, namespace: team}
spec:
  osFamily: ubuntu
  instanceType: sbe-c.large
  physicalNetworkConnector: SFP_PLUS
  sshKeyName: ops
  devices: [192.0.2.2]
  network: {directNetworkInterfaces: [{index: 1, primary: true, ipPoolRef: {kind: SnowIPPool, name: nodes}}]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: SnowMachineConfig
metadata: {name: large, namespace: team}
spec:
  osFamily: ubuntu
  amiID: s.ami-1
  instanceType: sbe-g.4xlarge
  physicalNetworkConnector: QSFP
  sshKeyName: ops
  devices: [192.0.2.2, 192.0.2.3]
  containersVolume: {size: 100, type: sbp1}
  nonRootVolumes: [{deviceName: /dev/sdc, size: 200, type: sbg1}]
  hostOSConfiguration: {ntpConfiguration: {servers: [time.example]}}
  network:
    directNetworkInterfaces:
      - {index: 1, primary: true, ipPoolRef: {kind: SnowIPPool, name: nodes}}
      - {index: 2, vlanID: 0, dhcp: true}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: SnowIPPool
metadata: {name: nodes, namespace: team}
spec:
  pools: [{ipStart: 192.0.2.100, ipEnd: 192.0.2.150, subnet: 192.0.2.0/24, gateway: 192.0.2.1}]
