---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hostdeploypolicies.metal3.io
spec:
  group: metal3.io
  names:
    kind: HostDeployPolicy
    listKind: HostDeployPolicyList
    plural: hostdeploypolicies
    singular: hostdeploypolicy
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HostDeployPolicy is the Schema for the hostdeploypolicies API.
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
            description: HostDeployPolicySpec defines the desired state of HostDeployPolicy.
            properties:
              hostClaimNamespaces:
                description: |-
                  HostClaimNamespaces constrains the namespaces of the HostClaims allowed
                  to bind the BareMetalHosts in the same namespace as the HostDeployPolicy
                properties:
                  hasLabels:
                    description: |-
                      HasLabels is a list of label names and their associated value.
                      The namespace should have all of those labels. If the value
                      is specified, it must also match.
                    items:
                      properties:
                        name:
                          description: Name of the expected label.
                          type: string
                        value:
                          description: If specified, expected value of the label.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  nameMatches:
                    description: |-
                      NameMatches is a string interpreted as a regular expression that must be matched by the
                      namespace of the HostClaim.
                    type: string
                  names:
                    description: Namespaces is a list of namespace names where the
                      hostClaim is authorized to reside in.
                    items:
                      type: string
                    type: array
                type: object
            type: object
          status:
            description: HostDeployPolicyStatus defines the observed state of HostDeployPolicy.
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
