apiVersion: baremetal.openstack.org/v1beta1
kind: OpenStackProvisionServer
metadata:
  name: lab-os
spec:
  osContainerImageUrl: registry.example/lab/os:1
  osImage: lab-os.qcow2
