apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: node-1
  namespace: metal3
spec:
  bootMACAddress: "52:54:00:00:00:01"
  bmc:
    address: redfish://192.0.2.11/redfish/v1/Systems/1
    credentialsName: bmc
  online: false
