apiVersion: baremetal.openstack.org/v1beta1
kind: OpenStackBaremetalSet
metadata:
  name: compute
spec:
  bmhNamespace: lab
  provisionServerName: lab-os
  deploymentSSHSecret: deploy-key
  domainName: lab.example
  hardwareReqs:
    cpuReqs:
      arch: x86_64
    memReqs:
      gbReq: {gb: 256}
  ctlplaneInterface: eno1
  ctlplaneGateway: 192.0.2.1
  bootstrapDns: [192.0.2.2]
  baremetalHosts:
    compute-0:
      ctlPlaneIP: 192.0.2.20/24
    compute-1:
      ctlPlaneIP: 192.0.2.21/24
    compute-2:
      ctlPlaneIP: 192.0.2.22/24
    compute-3:
      ctlPlaneIP: 192.0.2.23/24
    compute-4:
      ctlPlaneIP: 192.0.2.24/24
