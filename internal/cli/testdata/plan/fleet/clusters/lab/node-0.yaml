apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: node-0
  namespace: metal3
spec:
  bootMACAddress: "52:54:00:00:00:00"
  bmc:
    address: redfish://192.0.2.10/redfish/v1/Systems/1
    credentialsName: bmc
  online: false
