apiVersion: v1
kind: Secret
metadata:
  name: r1-u05-bmc
stringData:
  username: admin
  password: example-r1-u05
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r1-u05
  annotations:
    sim.metalsync.io/hardware: '{"cpus":16,"ramGiB":64,"disks":[{"sizeGiB":447,"ssd":true},{"sizeGiB":14900},{"sizeGiB":14900}]}'
spec:
  description: Storage, two 16 TB disks
  online: false
  bootMACAddress: "02:00:00:00:01:05"
  bmc:
    address: redfish-virtualmedia://198.51.100.15/redfish/v1/Systems/1
    credentialsName: r1-u05-bmc
