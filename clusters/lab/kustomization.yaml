apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lab
resources:
  - namespace.yaml
  - deploy-key.yaml
  - provision-server.yaml
  - racks/r1
  - racks/r2
  - sets/compute.yaml
  - sets/storage.yaml
