---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hostfirmwarecomponents.metal3.io
spec:
  group: metal3.io
  names:
    kind: HostFirmwareComponents
    listKind: HostFirmwareComponentsList
    plural: hostfirmwarecomponents
    singular: hostfirmwarecomponents
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HostFirmwareComponents is the Schema for the hostfirmwarecomponents
          API.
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
            description: HostFirmwareComponentsSpec defines the desired state of HostFirmwareComponents.
            properties:
              updates:
                items:
                  description: FirmwareUpdate defines a firmware update specification.
                  properties:
                    component:
                      type: string
                    url:
                      type: string
                  required:
                  - component
                  - url
                  type: object
                type: array
            required:
            - updates
            type: object
          status:
            description: HostFirmwareComponentsStatus defines the observed state of
              HostFirmwareComponents.
            properties:
              components:
                description: Components is the list of all available firmware components
                  and their information.
                items:
                  description: FirmwareComponentStatus defines the status of a firmware
                    component.
                  properties:
                    component:
                      type: string
                    currentVersion:
                      type: string
                    initialVersion:
                      type: string
                    lastVersionFlashed:
                      type: string
                    updatedAt:
                      format: date-time
                      type: string
                  required:
                  - component
                  - initialVersion
                  type: object
                type: array
              conditions:
                description: Track whether updates stored in the spec are valid based
                  on the schema
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastUpdated:
                description: Time that the status was last updated
                format: date-time
                type: string
              updates:
                description: |-
                  Updates is the list of all firmware components that should be updated
                  they are specified via name and url fields.
                items:
                  description: FirmwareUpdate defines a firmware update specification.
                  properties:
                    component:
                      type: string
                    url:
                      type: string
                  required:
                  - component
                  - url
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
