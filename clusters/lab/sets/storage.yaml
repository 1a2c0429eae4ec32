apiVersion: baremetal.openstack.org/v1beta1
kind: OpenStackBaremetalSet
metadata:
  name: storage
spec:
  bmhNamespace: lab
  provisionServerName: lab-os
  deploymentSSHSecret: deploy-key
  domainName: lab.example
  hardwareReqs:
    diskReqs:
      gbReq: {gb: 10000}
  ctlplaneInterface: bond0
  ctlplaneBond:
    bondInterfaces: [eno1, eno2]
    bondMode: 802.3ad
  ctlplaneVlan: 20
  ctlplaneGateway: "2001:db8:20::1"
  baremetalHosts:
    # One in each rack.
    storage-0:
      ctlPlaneIP: "2001:db8:20::10/64"
      bmhLabelSelector: {rack: r1}
    storage-1:
      ctlPlaneIP: "2001:db8:20::11/64"
      bmhLabelSelector: {rack: r2}
