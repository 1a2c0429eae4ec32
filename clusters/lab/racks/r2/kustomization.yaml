apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      rack: r2
resources:
  - r2-u01.yaml
  - r2-u02.yaml
  - r2-u03.yaml
  - r2-u04.yaml
  - r2-u05.yaml
  - r2-u06.yaml
