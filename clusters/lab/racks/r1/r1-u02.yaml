apiVersion: v1
kind: Secret
metadata:
  name: r1-u02-bmc
stringData:
  username: admin
  password: example-r1-u02
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r1-u02
  annotations:
    sim.metalsync.io/hardware: '{"cpus":64,"ramGiB":256,"disks":[{"sizeGiB":447,"ssd":true}]}'
spec:
  description: Compute, 256 GiB
  online: false
  bootMACAddress: "02:00:00:00:01:02"
  bmc:
    address: redfish-virtualmedia://198.51.100.12/redfish/v1/Systems/1
    credentialsName: r1-u02-bmc
