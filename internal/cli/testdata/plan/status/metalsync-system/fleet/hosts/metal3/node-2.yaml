namespace: metal3
name: node-2
state: available
poweredOn: false
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
spec:
  bootMACAddress: "52:54:00:00:00:02"
  bmc:
    address: redfish://192.0.2.12/redfish/v1/Systems/1
    credentialsName: bmc
  online: false
