bootMode: UEFI
hardware:
  cpu:
    arch: x86_64
    clockMegahertz: 2400
    count: 8
    model: Simulated CPU
  firmware:
    bios:
      vendor: metalsync
      version: "1.0"
  hostname: localhost.localdomain
  nics:
  - mac: "02:00:00:00:01:06"
    name: eno1
    pxe: true
    speedGbps: 25
  ramMebibytes: 32768
  storage:
  - hctl: "0:0:0:0"
    model: Simulated disk
    name: /dev/sda
    rotational: true
    serialNumber: SIM0EE96F93-0
    sizeBytes: 999653638144
    type: HDD
    wwn: "0x50000ee96f938000"
  systemVendor:
    manufacturer: metalsync
    productName: Simulated server
    serialNumber: SIM0EE96F93
labels:
  metalsync.io/sync-name: fleet
  metalsync.io/sync-namespace: metalsync-system
  rack: r1
name: r1-u06
namespace: lab
operationalStatus: OK
poweredOn: false
spec:
  architecture: x86_64
  automatedCleaningMode: metadata
  bmc:
    address: ipmi://198.51.100.16
    credentialsName: r1-u06-bmc
  bootMACAddress: "02:00:00:00:01:06"
  description: Old and small
  online: false
state: available
