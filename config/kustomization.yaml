apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd/bases/baremetal.openstack.org_openstackbaremetalsets.yaml
  - crd/bases/baremetal.openstack.org_openstackprovisionservers.yaml
  - crd/bases/metalsync.io_gitsyncs.yaml
  - manager/namespace.yaml
  - rbac/account.yaml
  - rbac/binding.yaml
  - rbac/role.yaml
  - manager/deployment.yaml
