clusterAPI:
  name: lost
  namespace: eksa-system
  record:
    groups:
    - max: 3
      min: 3
      name: control-plane
      revision: 1
      token: ts526knz4tb5my5x
      version: v1.30.14
    - max: 2
      min: 2
      name: md-0
      revision: 1
      token: te23pwli2gvlq2uo
      version: v1.30.14
    guarded: true
    running: true
    spec:
      objects:
      - apiVersion: anywhere.eks.amazonaws.com/v1alpha1
        kind: Cluster
        metadata:
          name: lost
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
            name: lost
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
  uid: 6e9a3d14-27c8-4b0f-8d55-c3a41f07be22
fate: missing
name: lost
namespace: default
ready: false
