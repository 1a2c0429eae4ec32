apiVersion: baremetal.openstack.org/v1beta1
kind: OpenStackBaremetalSet
metadata:
  name: compute
  namespace: metal3
spec:
  bmhNamespace: metal3
  osImageDeploymentType: PassThrough
  osContainerImageUrl: https://images.example/os-1.qcow2
  osImageChecksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  deploymentSSHSecret: ssh
  ctlplaneInterface: eth0
  baremetalHosts:
    compute-0: {ctlPlaneIP: 198.51.100.10/24}
    compute-1: {ctlPlaneIP: 198.51.100.11/24}
