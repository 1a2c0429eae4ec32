---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tinkerbelltemplateconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: TinkerbellTemplateConfig
    listKind: TinkerbellTemplateConfigList
    plural: tinkerbelltemplateconfigs
    singular: tinkerbelltemplateconfig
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
              template:
                properties:
                  global_timeout:
                    type: integer
                  id:
                    type: string
                  name:
                    type: string
                  tasks:
                    items:
                      properties:
                        actions:
                          items:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                              environment:
                                additionalProperties:
                                  type: string
                                type: object
                              image:
                                type: string
                              name:
                                type: string
                              on-failure:
                                items:
                                  type: string
                                type: array
                              on-timeout:
                                items:
                                  type: string
                                type: array
                              pid:
                                type: string
                              timeout:
                                format: int64
                                type: integer
                              volumes:
                                items:
                                  type: string
                                type: array
                            required:
                            - image
                            - name
                            type: object
                          type: array
                        environment:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        volumes:
                          items:
                            type: string
                          type: array
                        worker:
                          type: string
                      required:
                      - actions
                      - name
                      - worker
                      type: object
                    type: array
                  version:
                    type: string
                required:
                - name
                - tasks
                - version
                type: object
            required:
            - template
            type: object
          status:
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
