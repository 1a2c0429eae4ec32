hosts:
  storage-0:
    annotatedForDeletion: false
    bmhRef: r1-u05
    hostname: storage-0
    ipAddresses:
      ctlplane: 2001:db8:20::10/64
    networkDataSecretName: storage-cloudinit-networkdata-storage-0
    provisioningState: provisioned
    userDataSecretName: storage-cloudinit-userdata-storage-0
  storage-1:
    annotatedForDeletion: false
    bmhRef: r2-u04
    hostname: storage-1
    ipAddresses:
      ctlplane: 2001:db8:20::11/64
    networkDataSecretName: storage-cloudinit-networkdata-storage-1
    provisioningState: provisioned
    userDataSecretName: storage-cloudinit-userdata-storage-1
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
message: Setup complete
name: storage
namespace: lab
ready: true
spec:
  automatedCleaningMode: metadata
  baremetalHosts:
    storage-0:
      bmhLabelSelector:
        rack: r1
      ctlPlaneIP: 2001:db8:20::10/64
    storage-1:
      bmhLabelSelector:
        rack: r2
      ctlPlaneIP: 2001:db8:20::11/64
  bmhNamespace: lab
  cloudUserName: cloud-admin
  ctlplaneBond:
    bondInterfaces:
    - eno1
    - eno2
    bondMode: 802.3ad
  ctlplaneGateway: 2001:db8:20::1
  ctlplaneInterface: bond0
  ctlplaneVlan: 20
  deploymentSSHSecret: deploy-key
  domainName: lab.example
  hardwareReqs:
    diskReqs:
      gbReq:
        gb: 10000
  osImageDeploymentType: SelfExtracting
  provisionServerName: lab-os
