apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      rack: r1
resources:
  - r1-u01.yaml
  - r1-u02.yaml
  - r1-u03.yaml
  - r1-u04.yaml
  - r1-u05.yaml
  - r1-u06.yaml
