apiVersion: v1
kind: Secret
metadata: {name: bmc, namespace: metal3}
stringData: {username: admin, password: opensesame}
---
apiVersion: v1
kind: Secret
metadata: {name: ssh, namespace: metal3}
stringData:
  authorized_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA first
