apiVersion: v1
kind: ServiceAccount
metadata:
  name: metalsync
  namespace: metalsync-system
