apiVersion: v1
kind: Secret
metadata:
  name: r2-u01-bmc
stringData:
  username: admin
  password: example-r2-u01
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r2-u01
  annotations:
    sim.metalsync.io/hardware: '{"cpus":64,"ramGiB":256,"disks":[{"sizeGiB":447,"ssd":true}]}'
spec:
  description: Compute, 256 GiB
  online: false
  bootMACAddress: "02:00:00:00:02:01"
  bmc:
    address: redfish-virtualmedia://198.51.100.21/redfish/v1/Systems/1
    credentialsName: r2-u01-bmc
