---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusters.anywhere.eks.amazonaws.com
spec:
  group: anywhere.eks.amazonaws.com
  names:
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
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
              bundlesRef:
                properties:
                  apiVersion:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - apiVersion
                - name
                type: object
              clusterNetwork:
                properties:
                  cni:
                    type: string
                  cniConfig:
                    properties:
                      cilium:
                        properties:
                          cniExclusive:
                            type: boolean
                          egressMasqueradeInterfaces:
                            type: string
                          helmValues:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ipv4NativeRoutingCIDR:
                            type: string
                          ipv6NativeRoutingCIDR:
                            type: string
                          policyEnforcementMode:
                            type: string
                          routingMode:
                            type: string
                          skipUpgrade:
                            type: boolean
                        type: object
                      kindnetd:
                        type: object
                    type: object
                  dns:
                    properties:
                      resolvConf:
                        properties:
                          path:
                            type: string
                        type: object
                    type: object
                  nodes:
                    properties:
                      cidrMaskSize:
                        type: integer
                    type: object
                  pods:
                    properties:
                      cidrBlocks:
                        items:
                          type: string
                        type: array
                    type: object
                  services:
                    properties:
                      cidrBlocks:
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              controlPlaneConfiguration:
                properties:
                  apiServerExtraArgs:
                    additionalProperties:
                      type: string
                    type: object
                  auditPolicyContent:
                    type: string
                  certSans:
                    items:
                      type: string
                    type: array
                  count:
                    type: integer
                  endpoint:
                    properties:
                      host:
                        type: string
                    required:
                    - host
                    type: object
                  kubeletConfiguration:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  labels:
                    additionalProperties:
                      type: string
                    type: object
                  machineGroupRef:
                    properties:
                      kind:
                        type: string
                      name:
                        type: string
                    type: object
                  machineHealthCheck:
                    properties:
                      maxUnhealthy:
                        anyOf:
                        - type: integer
                        - type: string
                        x-kubernetes-int-or-string: true
                      nodeStartupTimeout:
                        type: string
                      unhealthyMachineTimeout:
                        type: string
                    type: object
                  skipAdmissionForSystemResources:
                    type: boolean
                  skipLoadBalancerDeployment:
                    type: boolean
                  taints:
                    items:
                      description: |-
                        The node this Taint is attached to has the "effect" on
                        any pod that does not tolerate the Taint.
                      properties:
                        effect:
                          description: |-
                            Required. The effect of the taint on pods
                            that do not tolerate the taint.
                            Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Required. The taint key to be applied to a
                            node.
                          type: string
                        timeAdded:
                          description: TimeAdded represents the time at which the
                            taint was added.
                          format: date-time
                          type: string
                        value:
                          description: The taint value corresponding to the taint
                            key.
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    type: array
                  upgradeRolloutStrategy:
                    properties:
                      rollingUpdate:
                        properties:
                          maxSurge:
                            type: integer
                        required:
                        - maxSurge
                        type: object
                      type:
                        type: string
                    type: object
                type: object
              datacenterRef:
                properties:
                  kind:
                    type: string
                  name:
                    type: string
                type: object
              eksaVersion:
                type: string
              etcdEncryption:
                items:
                  properties:
                    providers:
                      items:
                        properties:
                          kms:
                            properties:
                              cachesize:
                                format: int32
                                type: integer
                              name:
                                type: string
                              socketListenAddress:
                                type: string
                              timeout:
                                type: string
                            required:
                            - name
                            - socketListenAddress
                            type: object
                        required:
                        - kms
                        type: object
                      type: array
                    resources:
                      items:
                        type: string
                      type: array
                  required:
                  - providers
                  - resources
                  type: object
                type: array
              externalEtcdConfiguration:
                properties:
                  count:
                    type: integer
                  machineGroupRef:
                    properties:
                      kind:
                        type: string
                      name:
                        type: string
                    type: object
                type: object
              gitOpsRef:
                properties:
                  kind:
                    type: string
                  name:
                    type: string
                type: object
              identityProviderRefs:
                items:
                  properties:
                    kind:
                      type: string
                    name:
                      type: string
                  type: object
                type: array
              kubernetesVersion:
                type: string
              licenseToken:
                type: string
              machineHealthCheck:
                properties:
                  maxUnhealthy:
                    anyOf:
                    - type: integer
                    - type: string
                    x-kubernetes-int-or-string: true
                  nodeStartupTimeout:
                    type: string
                  unhealthyMachineTimeout:
                    type: string
                type: object
              managementCluster:
                properties:
                  name:
                    type: string
                type: object
              packages:
                properties:
                  controller:
                    properties:
                      digest:
                        type: string
                      disableWebhooks:
                        type: boolean
                      env:
                        items:
                          type: string
                        type: array
                      repository:
                        type: string
                      resources:
                        properties:
                          limits:
                            properties:
                              cpu:
                                type: string
                              memory:
                                type: string
                            type: object
                          requests:
                            properties:
                              cpu:
                                type: string
                              memory:
                                type: string
                            type: object
                        type: object
                      tag:
                        type: string
                    type: object
                  cronjob:
                    properties:
                      digest:
                        type: string
                      disable:
                        type: boolean
                      repository:
                        type: string
                      tag:
                        type: string
                    type: object
                  disable:
                    type: boolean
                type: object
              podIamConfig:
                properties:
                  serviceAccountIssuer:
                    type: string
                required:
                - serviceAccountIssuer
                type: object
              proxyConfiguration:
                properties:
                  httpProxy:
                    type: string
                  httpsProxy:
                    type: string
                  noProxy:
                    items:
                      type: string
                    type: array
                type: object
              registryMirrorConfiguration:
                properties:
                  authenticate:
                    type: boolean
                  caCertContent:
                    type: string
                  endpoint:
                    type: string
                  insecureSkipVerify:
                    type: boolean
                  ociNamespaces:
                    items:
                      properties:
                        namespace:
                          type: string
                        registry:
                          type: string
                      required:
                      - registry
                      type: object
                    type: array
                  port:
                    type: string
                type: object
              workerNodeGroupConfigurations:
                items:
                  properties:
                    autoscalingConfiguration:
                      properties:
                        maxCount:
                          type: integer
                        minCount:
                          type: integer
                      type: object
                    count:
                      type: integer
                    failureDomains:
                      items:
                        type: string
                      type: array
                    kubeletConfiguration:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kubernetesVersion:
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      type: object
                    machineGroupRef:
                      properties:
                        kind:
                          type: string
                        name:
                          type: string
                      type: object
                    machineHealthCheck:
                      properties:
                        maxUnhealthy:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                        nodeStartupTimeout:
                          type: string
                        unhealthyMachineTimeout:
                          type: string
                      type: object
                    name:
                      type: string
                    taints:
                      items:
                        description: |-
                          The node this Taint is attached to has the "effect" on
                          any pod that does not tolerate the Taint.
                        properties:
                          effect:
                            description: |-
                              Required. The effect of the taint on pods
                              that do not tolerate the taint.
                              Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                            type: string
                          key:
                            description: Required. The taint key to be applied to
                              a node.
                            type: string
                          timeAdded:
                            description: TimeAdded represents the time at which the
                              taint was added.
                            format: date-time
                            type: string
                          value:
                            description: The taint value corresponding to the taint
                              key.
                            type: string
                        required:
                        - effect
                        - key
                        type: object
                      type: array
                    upgradeRolloutStrategy:
                      properties:
                        rollingUpdate:
                          properties:
                            maxSurge:
                              type: integer
                            maxUnavailable:
                              type: integer
                          required:
                          - maxSurge
                          - maxUnavailable
                          type: object
                        type:
                          type: string
                      type: object
                  type: object
                type: array
            type: object
          status:
            properties:
              childrenReconciledGeneration:
                format: int64
                type: integer
              clusterCertificateInfo:
                items:
                  properties:
                    expiresInDays:
                      type: integer
                    machine:
                      type: string
                  required:
                  - expiresInDays
                  - machine
                  type: object
                type: array
              conditions:
                description: Conditions is a list with Ready first and the rest sorted
                  by type.
                items:
                  description: Condition is one observation about an object.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Message describes the state for a person.
                      type: string
                    reason:
                      description: Reason is Init, Requested, Error or Ready.
                      type: string
                    severity:
                      description: Severity is Error, Warning or Info. It is set only
                        when the status is False.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      description: Type of the condition, in CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - status
                  - type
                  type: object
                type: array
              eksdReleaseRef:
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
              failureMessage:
                type: string
              failureReason:
                type: string
              ignoredFields:
                items:
                  type: string
                type: array
              machineGroups:
                items:
                  properties:
                    message:
                      type: string
                    name:
                      type: string
                    ready:
                      format: int32
                      type: integer
                    replicas:
                      format: int32
                      type: integer
                    upToDate:
                      format: int32
                      type: integer
                    version:
                      type: string
                  required:
                  - name
                  - ready
                  - replicas
                  - upToDate
                  type: object
                type: array
              observedGeneration:
                format: int64
                type: integer
              reconciledGeneration:
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
