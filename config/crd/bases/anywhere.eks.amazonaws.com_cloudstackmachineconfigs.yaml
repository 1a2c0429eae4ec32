---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cloudstackmachineconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: CloudStackMachineConfig
    listKind: CloudStackMachineConfigList
    plural: cloudstackmachineconfigs
    singular: cloudstackmachineconfig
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
              affinity:
                type: string
              affinityGroupIds:
                items:
                  type: string
                type: array
              computeOffering:
                properties:
                  id:
                    type: string
                  name:
                    type: string
                type: object
              diskOffering:
                properties:
                  customSizeInGB:
                    format: int64
                    type: integer
                  device:
                    type: string
                  filesystem:
                    type: string
                  id:
                    type: string
                  label:
                    type: string
                  mountPath:
                    type: string
                  name:
                    type: string
                type: object
              symlinks:
                additionalProperties:
                  type: string
                type: object
              template:
                properties:
                  id:
                    type: string
                  name:
                    type: string
                type: object
              userCustomDetails:
                additionalProperties:
                  type: string
                type: object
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
            required:
            - computeOffering
            - template
            type: object
          status:
            properties:
              failureMessage:
                type: string
              specValid:
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
