---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nutanixmachineconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: NutanixMachineConfig
    listKind: NutanixMachineConfigList
    plural: nutanixmachineconfigs
    singular: nutanixmachineconfig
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
              additionalCategories:
                items:
                  properties:
                    key:
                      type: string
                    value:
                      type: string
                  type: object
                type: array
              bootType:
                type: string
              cluster:
                properties:
                  name:
                    type: string
                  type:
                    type: string
                  uuid:
                    type: string
                required:
                - type
                type: object
              gpus:
                items:
                  properties:
                    deviceID:
                      format: int64
                      type: integer
                    name:
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  type: object
                type: array
              image:
                properties:
                  name:
                    type: string
                  type:
                    type: string
                  uuid:
                    type: string
                required:
                - type
                type: object
              memorySize:
                anyOf:
                - type: integer
                - type: string
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              osFamily:
                type: string
              project:
                properties:
                  name:
                    type: string
                  type:
                    type: string
                  uuid:
                    type: string
                required:
                - type
                type: object
              subnet:
                properties:
                  name:
                    type: string
                  type:
                    type: string
                  uuid:
                    type: string
                required:
                - type
                type: object
              systemDiskSize:
                anyOf:
                - type: integer
                - type: string
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              users:
                items:
                  properties:
                    name:
                      type: string
                    sshAuthorizedKeys:
                      items:
                        type: string
                      type: array
                  type: object
                type: array
              vcpuSockets:
                format: int32
                type: integer
              vcpusPerSocket:
                format: int32
                type: integer
            required:
            - cluster
            - image
            - memorySize
            - subnet
            - systemDiskSize
            - vcpuSockets
            - vcpusPerSocket
            type: object
          status:
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
