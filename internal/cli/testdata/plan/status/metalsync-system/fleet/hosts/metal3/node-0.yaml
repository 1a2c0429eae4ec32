namespace: metal3
name: node-0
state: provisioned
poweredOn: true
token: tnode0
image:
  url: https://images.example/os-1.qcow2
  checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
  compute-osbms-hostname: compute-0
spec:
  bootMACAddress: "52:54:00:00:00:00"
  bmc:
    address: redfish://192.0.2.10/redfish/v1/Systems/1
    credentialsName: bmc
  online: true
  consumerRef: {kind: OpenStackBaremetalSet, namespace: metal3, name: compute}
  image:
    url: https://images.example/os-1.qcow2
    checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
