annotations:
  metalsync.io/address: 2001:db8:20::10/64
bootMode: UEFI
claim:
  address: 2001:db8:20::10/64
  hostname: storage-0
  set: lab/storage
hardware:
  cpu:
    arch: x86_64
    clockMegahertz: 2400
    count: 16
    model: Simulated CPU
  firmware:
    bios:
      vendor: metalsync
      version: "1.0"
  hostname: localhost.localdomain
  nics:
  - mac: "02:00:00:00:01:05"
    name: eno1
    pxe: true
    speedGbps: 25
  ramMebibytes: 65536
  storage:
  - hctl: "0:0:0:0"
    model: Simulated disk
    name: /dev/sda
    serialNumber: SIM937FC86D-0
    sizeBytes: 479962595328
    type: SSD
    wwn: "0x5000937fc86d5800"
  - hctl: "0:0:1:0"
    model: Simulated disk
    name: /dev/sdb
    rotational: true
    serialNumber: SIM937FC86D-1
    sizeBytes: 15998753177600
    type: HDD
    wwn: "0x5000937fc86d5801"
  - hctl: "0:0:2:0"
    model: Simulated disk
    name: /dev/sdc
    rotational: true
    serialNumber: SIM937FC86D-2
    sizeBytes: 15998753177600
    type: HDD
    wwn: "0x5000937fc86d5802"
  systemVendor:
    manufacturer: metalsync
    productName: Simulated server
    serialNumber: SIM937FC86D
image:
  checksum: eb3333446dc2af997b4dbbcb825b5bd8816c15087b7fc77cb72fe8312401fbe0
  checksumType: sha256
  url: http://127.0.0.1:6190/lab-os.qcow2
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
  openstackbaremetalset.openstack.org/name: storage
  openstackbaremetalset.openstack.org/namespace: lab
  openstackbaremetalset.openstack.org/uid: 0834cc03-97c5-4ac3-8d6a-6dd9fc8d8145
  rack: r1
  storage-osbms-hostname: storage-0
name: r1-u05
namespace: lab
operationalStatus: OK
poweredOn: true
spec:
  architecture: x86_64
  automatedCleaningMode: metadata
  bmc:
    address: redfish-virtualmedia://198.51.100.15/redfish/v1/Systems/1
    credentialsName: r1-u05-bmc
  bootMACAddress: "02:00:00:00:01:05"
  consumerRef:
    kind: OpenStackBaremetalSet
    name: storage
    namespace: lab
  description: Storage, two 16 TB disks
  image:
    checksum: eb3333446dc2af997b4dbbcb825b5bd8816c15087b7fc77cb72fe8312401fbe0
    checksumType: sha256
    url: http://127.0.0.1:6190/lab-os.qcow2
  networkData:
    name: storage-cloudinit-networkdata-storage-0
    namespace: lab
  online: true
  userData:
    name: storage-cloudinit-userdata-storage-0
    namespace: lab
state: provisioned
token: tcxf6q54kyuqv6jh
