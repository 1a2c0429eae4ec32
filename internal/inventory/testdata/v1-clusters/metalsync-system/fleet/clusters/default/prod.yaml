clusterAPI:
  name: prod
  namespace: eksa-system
  record:
    groups:
    - max: 3
      min: 3
      name: control-plane
      revision: 1
      token: t4zk25joupgguuh7
      version: v1.30.14
    - max: 2
      min: 2
      name: md-0
      revision: 1
      token: t5u6ii7bcxnqchfg
      version: v1.30.14
    guarded: true
    running: true
    spec:
      objects:
      - apiVersion: anywhere.eks.amazonaws.com/v1alpha1
        kind: Cluster
        metadata:
          name: prod
          namespace: default
        spec:
          clusterNetwork:
            cniConfig:
              cilium: {}
            dns: {}
            pods:
              cidrBlocks:
              - 10.244.0.0/16
            services:
              cidrBlocks:
              - 10.96.0.0/12
          controlPlaneConfiguration:
            count: 3
          datacenterRef:
            kind: DockerDatacenterConfig
            name: dc
          kubernetesVersion: "1.30"
          managementCluster:
            name: prod
          workerNodeGroupConfigurations:
          - count: 2
            name: md-0
      - apiVersion: anywhere.eks.amazonaws.com/v1alpha1
        kind: DockerDatacenterConfig
        metadata:
          name: dc
          namespace: default
        spec: {}
      releases:
        "1.30":
          ciliumChart: oci://registry.example/cilium/charts/cilium:1.18.6
          iamAuthenticatorImage: registry.example/eks-distro/kubernetes-sigs/aws-iam-authenticator:v0.7.13-eks-1-35-9
          kindnetImage: registry.example/kindest/kindnetd:v20260820-69b56db7
          kubeVIPImage: registry.example/kube-vip/kube-vip:v1.2.3
          kubernetesVersion: "1.30"
          nutanixCloudControllerImage: registry.example/nutanix-cloud-native/cloud-provider-nutanix/controller:v0.6.3
          pauseImage: registry.example/pause:3.10.2
          version: v1.30.14
          vsphereCloudControllerImage: registry.example/cloud-pv-vsphere/cloud-provider-vsphere:v1.30.1
  uid: 0b1f6c52-5d0e-4c57-9a43-7f1d2e8a6b90
conditions:
- status: "True"
  type: Ready
groups:
- name: control-plane
  ready: 3
  replicas: 3
  token: t4zk25joupgguuh7
  upToDate: 3
  version: v1.30.14
- name: md-0
  ready: 0
  replicas: 0
  token: t5u6ii7bcxnqchfg
  upToDate: 0
  version: v1.30.14
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
managementCluster: prod
name: prod
namespace: default
ready: true
