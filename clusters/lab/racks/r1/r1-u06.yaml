apiVersion: v1
kind: Secret
metadata:
  name: r1-u06-bmc
stringData:
  username: admin
  password: example-r1-u06
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: r1-u06
  annotations:
    sim.metalsync.io/hardware: '{"cpus":8,"ramGiB":32,"disks":[{"sizeGiB":931}]}'
spec:
  description: Old and small
  online: false
  bootMACAddress: "02:00:00:00:01:06"
  bmc:
    address: ipmi://198.51.100.16
    credentialsName: r1-u06-bmc
