---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: vspheremachineconfigs.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: VSphereMachineConfig
    listKind: VSphereMachineConfigList
    plural: vspheremachineconfigs
    singular: vspheremachineconfig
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
              cloneMode:
                type: string
              datastore:
                type: string
              diskGiB:
                type: integer
              folder:
                type: string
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
              memoryMiB:
                type: integer
              networks:
                items:
                  type: string
                type: array
              numCPUs:
                type: integer
              osFamily:
                type: string
              resourcePool:
                type: string
              storagePolicyName:
                type: string
              tags:
                items:
                  type: string
                type: array
              template:
                type: string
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
            type: object
          status:
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
