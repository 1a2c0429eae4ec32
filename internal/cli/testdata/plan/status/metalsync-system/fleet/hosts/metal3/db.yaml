namespace: metal3
name: db
state: provisioned
poweredOn: true
token: tdb
image:
  url: https://images.example/db.qcow2?***
  checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
annotations:
  metalsync.io/declared: image
spec:
  bootMACAddress: "52:54:00:00:00:03"
  bmc:
    address: redfish://192.0.2.13/redfish/v1/Systems/1
    credentialsName: bmc
  online: true
  image:
    url: https://images.example/db.qcow2?***
    checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
