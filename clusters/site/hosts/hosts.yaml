apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: small
  name: s1-u01
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.101
    credentialsName: s1-u01-bmc
  bootMACAddress: "02:00:00:00:03:01"
  networkData:
    name: s1-u01-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u01-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:01"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.101"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: small
  name: s1-u02
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.102
    credentialsName: s1-u02-bmc
  bootMACAddress: "02:00:00:00:03:02"
  networkData:
    name: s1-u02-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u02-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:02"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.102"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: small
  name: s1-u03
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.103
    credentialsName: s1-u03-bmc
  bootMACAddress: "02:00:00:00:03:03"
  networkData:
    name: s1-u03-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u03-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:03"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.103"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: small
  name: s1-u04
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.104
    credentialsName: s1-u04-bmc
  bootMACAddress: "02:00:00:00:03:04"
  networkData:
    name: s1-u04-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u04-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:04"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.104"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: large
  name: s1-u05
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.105
    credentialsName: s1-u05-bmc
  bootMACAddress: "02:00:00:00:03:05"
  networkData:
    name: s1-u05-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u05-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:05"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.105"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: large
  name: s1-u06
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.106
    credentialsName: s1-u06-bmc
  bootMACAddress: "02:00:00:00:03:06"
  networkData:
    name: s1-u06-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u06-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:06"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.106"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  labels:
    size: large
  name: s1-u07
  namespace: metal
spec:
  bmc:
    address: ipmi://198.51.100.107
    credentialsName: s1-u07-bmc
  bootMACAddress: "02:00:00:00:03:07"
  networkData:
    name: s1-u07-network
  online: false
  rootDeviceHints:
    deviceName: /dev/sda
---
apiVersion: v1
kind: Secret
metadata:
  name: s1-u07-network
  namespace: metal
stringData:
  networkData: |
    links:
        - id: "boot"
          type: "phy"
          ethernet_mac_address: "02:00:00:00:03:07"
    networks:
        - link: "boot"
          id: "boot"
          network_id: "boot"
          type: "ipv4"
          ip_address: "192.0.2.107"
          netmask: "255.255.255.0"
          routes:
            - network: "0.0.0.0"
              netmask: "0.0.0.0"
              gateway: "192.0.2.1"
          dns_nameservers:
            - "192.0.2.2"
