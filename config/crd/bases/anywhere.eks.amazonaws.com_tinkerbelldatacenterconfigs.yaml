---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tinkerbelldatacenterconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: TinkerbellDatacenterConfig
    listKind: TinkerbellDatacenterConfigList
    plural: tinkerbelldatacenterconfigs
    singular: tinkerbelldatacenterconfig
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
              hookImagesURLPath:
                type: string
              hookIsoURL:
                type: string
              isoBoot:
                type: boolean
              loadBalancerInterface:
                type: string
              metadataPort:
                description: |-
                  MetadataPort is the port of Tinkerbell's metadata service, for the default workflow. Default: 7172.
                  Stacks from before EKS Anywhere v0.25 use 50061. A change reinstalls the machines.
                format: int32
                maximum: 65535
                minimum: 1
                type: integer
              osImageURL:
                type: string
              skipLoadBalancerDeployment:
                type: boolean
              tinkerbellIP:
                type: string
            required:
            - tinkerbellIP
            type: object
          status:
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
