appliedRevision: main@sha1:a9ee93a262494c7e111499cb76ed657e2bcd71f5
clusterID: 2d597b57-c876-4a29-a372-4125c952bc59
formatVersion: 1
path: clusters/lab
prune: true
