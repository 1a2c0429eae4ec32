---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: snowmachineconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: SnowMachineConfig
    listKind: SnowMachineConfigList
    plural: snowmachineconfigs
    singular: snowmachineconfig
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
              amiID:
                type: string
              containersVolume:
                properties:
                  deviceName:
                    type: string
                  size:
                    format: int64
                    type: integer
                  type:
                    type: string
                required:
                - size
                type: object
              devices:
                items:
                  type: string
                type: array
              hostOSConfiguration:
                properties:
                  bottlerocketConfiguration:
                    properties:
                      boot:
                        properties:
                          bootKernelParameters:
                            additionalProperties:
                              items:
                                type: string
                              type: array
                            type: object
                        type: object
                      kernel:
                        properties:
                          sysctlSettings:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                      kubernetes:
                        properties:
                          allowedUnsafeSysctls:
                            items:
                              type: string
                            type: array
                          clusterDNSIPs:
                            items:
                              type: string
                            type: array
                          maxPods:
                            type: integer
                        type: object
                    type: object
                  certBundles:
                    items:
                      properties:
                        data:
                          type: string
                        name:
                          type: string
                      required:
                      - data
                      - name
                      type: object
                    type: array
                  ntpConfiguration:
                    properties:
                      servers:
                        items:
                          type: string
                        type: array
                    required:
                    - servers
                    type: object
                type: object
              instanceType:
                type: string
              network:
                properties:
                  directNetworkInterfaces:
                    items:
                      properties:
                        dhcp:
                          type: boolean
                        index:
                          type: integer
                        ipPoolRef:
                          properties:
                            kind:
                              type: string
                            name:
                              type: string
                          type: object
                        primary:
                          type: boolean
                        vlanID:
                          format: int32
                          type: integer
                      type: object
                    type: array
                type: object
              nonRootVolumes:
                items:
                  properties:
                    deviceName:
                      type: string
                    size:
                      format: int64
                      type: integer
                    type:
                      type: string
                  required:
                  - size
                  type: object
                type: array
              osFamily:
                type: string
              physicalNetworkConnector:
                type: string
              sshKeyName:
                type: string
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
