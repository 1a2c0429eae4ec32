apiVersion: v1
kind: Secret
metadata:
  name: r1-u03-bmc
stringData:
  username: admin
  password: example-r1-u03
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r1-u03
  annotations:
    sim.metalsync.io/hardware: '{"cpus":128,"ramGiB":512,"disks":[{"sizeGiB":447,"ssd":true},{"sizeGiB":1788,"ssd":true}]}'
spec:
  description: Compute, 512 GiB
  online: false
  bootMACAddress: "02:00:00:00:01:03"
  bmc:
    address: redfish-virtualmedia://198.51.100.13/redfish/v1/Systems/1
    credentialsName: r1-u03-bmc
