apiVersion: v1
kind: Secret
metadata:
  name: deploy-key
stringData:
  # A placeholder: nobody holds its private half.
  authorized_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIG1ldGFsc3luYyBleGFtcGxlLCBubyBzZWNyZXQga2V5 lab
