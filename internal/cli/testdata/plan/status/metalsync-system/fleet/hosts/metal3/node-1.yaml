namespace: metal3
name: node-1
state: provisioned
poweredOn: true
token: tnode1
image:
  url: https://images.example/os-1.qcow2
  checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
  compute-osbms-hostname: compute-1
spec:
  bootMACAddress: "52:54:00:00:00:01"
  bmc:
    address: redfish://192.0.2.11/redfish/v1/Systems/1
    credentialsName: bmc
  online: true
  consumerRef: {kind: OpenStackBaremetalSet, namespace: metal3, name: compute}
  image:
    url: https://images.example/os-1.qcow2
    checksum: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
