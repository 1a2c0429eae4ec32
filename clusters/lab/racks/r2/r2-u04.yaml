apiVersion: v1
kind: Secret
metadata:
  name: r2-u04-bmc
stringData:
  username: admin
  password: example-r2-u04
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r2-u04
  annotations:
    sim.metalsync.io/hardware: '{"cpus":16,"ramGiB":64,"disks":[{"sizeGiB":447,"ssd":true},{"sizeGiB":14900},{"sizeGiB":14900}]}'
spec:
  description: Storage, two 16 TB disks
  online: false
  bootMACAddress: "02:00:00:00:02:04"
  bmc:
    address: redfish-virtualmedia://198.51.100.24/redfish/v1/Systems/1
    credentialsName: r2-u04-bmc
