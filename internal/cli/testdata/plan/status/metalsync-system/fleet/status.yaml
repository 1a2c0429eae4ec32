formatVersion: 1
clusterID: lab
path: clusters/lab
prune: true
appliedRevision: main@sha1:APPLIED
