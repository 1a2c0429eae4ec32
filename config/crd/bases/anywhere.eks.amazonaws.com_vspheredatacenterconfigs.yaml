---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: vspheredatacenterconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: VSphereDatacenterConfig
    listKind: VSphereDatacenterConfigList
    plural: vspheredatacenterconfigs
    singular: vspheredatacenterconfig
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            properties:
              datacenter:
                type: string
              failureDomains:
                items:
                  properties:
                    computeCluster:
                      type: string
                    datastore:
                      type: string
                    folder:
                      type: string
                    name:
                      type: string
                    network:
                      type: string
                    resourcePool:
                      type: string
                  required:
                  - name
                  - network
                  type: object
                type: array
              insecure:
                type: boolean
              network:
                type: string
              server:
                type: string
              thumbprint:
                type: string
            required:
            - datacenter
            - network
            - server
            type: object
          status:
            properties:
              failureMessage:
                type: string
              observedGeneration:
                format: int64
                type: integer
              specValid:
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
