---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cloudstackdatacenterconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: CloudStackDatacenterConfig
    listKind: CloudStackDatacenterConfigList
    plural: cloudstackdatacenterconfigs
    singular: cloudstackdatacenterconfig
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
              account:
                type: string
              availabilityZones:
                items:
                  properties:
                    account:
                      type: string
                    credentialsRef:
                      type: string
                    domain:
                      type: string
                    managementApiEndpoint:
                      type: string
                    name:
                      type: string
                    zone:
                      properties:
                        id:
                          type: string
                        name:
                          type: string
                        network:
                          properties:
                            id:
                              type: string
                            name:
                              type: string
                          type: object
                      required:
                      - network
                      type: object
                  required:
                  - credentialsRef
                  - managementApiEndpoint
                  - name
                  - zone
                  type: object
                type: array
              domain:
                type: string
              managementApiEndpoint:
                type: string
              zones:
                items:
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                    network:
                      properties:
                        id:
                          type: string
                        name:
                          type: string
                      type: object
                  required:
                  - network
                  type: object
                type: array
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
