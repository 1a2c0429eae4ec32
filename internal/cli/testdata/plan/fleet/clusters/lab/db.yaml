apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: db
  namespace: metal3
spec:
  bootMACAddress: "52:54:00:00:00:03"
  bmc:
    address: redfish://192.0.2.13/redfish/v1/Systems/1
    credentialsName: bmc
  online: true
  image:
    url: https://images.example/db.qcow2?sig=hunter2
    checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
