---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: metal3machineconfigs.metalsync.io
spec:
  group: metalsync.io
  names:
    kind: Metal3MachineConfig
    listKind: Metal3MachineConfigList
    plural: metal3machineconfigs
    singular: metal3machineconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.image.checksumType
      name: Checksum type
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Metal3MachineConfig says which hosts a group of machines takes,
          and what is installed on them.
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
            description: Metal3MachineConfigSpec describes a group's machines. Any
              change reinstalls them, one after another.
            properties:
              automatedCleaningMode:
                description: |-
                  AutomatedCleaningMode says whether disks are erased when a host is given
                  back. Default: what each host says.
                enum:
                - metadata
                - disabled
                type: string
              dataTemplate:
                description: |-
                  DataTemplate names a Metal3DataTemplate in the hosts' namespace, for static
                  addresses, bonds and VLANs. Default: the image's own network settings.
                type: string
              hostOSConfiguration:
                description: HostOSConfiguration sets the time servers.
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
              hostSelector:
                description: HostSelector picks among the available hosts. It must
                  not be empty.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              image:
                description: |-
                  Image is written to each host's disk. It must hold cloud-init, containerd,
                  and the kubeadm and kubelet of the group's Kubernetes version.
                properties:
                  checksum:
                    description: Checksum is the image's digest, or the URL of a file
                      that lists it.
                    type: string
                  checksumType:
                    description: ChecksumType is the digest's algorithm.
                    enum:
                    - md5
                    - sha256
                    - sha512
                    type: string
                  format:
                    description: 'Format is the image''s disk format. Default: Metal3
                      detects it.'
                    enum:
                    - raw
                    - qcow2
                    - vdi
                    - vmdk
                    type: string
                  url:
                    description: URL is where Metal3 downloads the image.
                    type: string
                required:
                - url
                type: object
              users:
                description: Users may log in by SSH, with passwordless sudo.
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
            - hostSelector
            - image
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
