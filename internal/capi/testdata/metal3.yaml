apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: edge, namespace: site}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: Metal3DatacenterConfig, name: edge}
  identityProviderRefs:
  - {kind: OIDCConfig, name: staff}
  - {kind: AWSIamConfig, name: aws}
  podIamConfig: {serviceAccountIssuer: "https://pods.example"}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [10.128.0.0/14]}
    services: {cidrBlocks: [10.96.0.0/12]}
    nodes: {cidrMaskSize: 25}
    dns: {resolvConf: {path: /run/resolv.conf}}
  proxyConfiguration:
    httpProxy: http://ops:hunter2%21@proxy.example:3128
    httpsProxy: http://ops:hunter2%21@proxy.example:3128
    noProxy: [.example]
  registryMirrorConfiguration:
    endpoint: mirror.example
    authenticate: true
    insecureSkipVerify: true
    ociNamespaces: [{registry: registry.k8s.io, namespace: k8s}]
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: 192.0.2.10}
    machineGroupRef: {kind: Metal3MachineConfig, name: small}
    certSans: [api.edge.example]
    skipAdmissionForSystemResources: true
    apiServerExtraArgs: {service-account-issuer: "https://own.example", audit-log-maxage: "7"}
    upgradeRolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}
  workerNodeGroupConfigurations:
  - name: web
    count: 2
    machineGroupRef: {kind: Metal3MachineConfig, name: small}
    labels: {tier: "10", node-role.kubernetes.io/web: "", node.kubernetes.io/pool: web}
  - name: batch
    machineGroupRef: {kind: Metal3MachineConfig, name: small}
    kubernetesVersion: "1.33"
    autoscalingConfiguration: {minCount: 1, maxCount: 5}
    taints: [{key: batch, effect: NoSchedule}]
    kubeletConfiguration: {apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, maxPods: 60}
    machineHealthCheck: {unhealthyMachineTimeout: 90s, maxUnhealthy: 2}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3DatacenterConfig
metadata: {name: edge, namespace: site}
spec: {hostNamespace: hosts, loadBalancerInterface: bond0}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3MachineConfig
metadata: {name: small, namespace: site}
spec:
  hostSelector:
    matchLabels: {small: "true"}
    matchExpressions:
    - {key: rack, operator: NotIn, values: [r1]}
    - {key: broken, operator: DoesNotExist}
  image: {url: "https://images.example/node.raw", checksum: "https://images.example/node.sha256", checksumType: sha256, format: raw}
  dataTemplate: bonded
  automatedCleaningMode: metadata
  hostOSConfiguration: {ntpConfiguration: {servers: [time.example]}}
  users:
  - {name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAA one@example, "ssh-ed25519 BBBB key: #2 {{ x }}"]}
  - {name: audit, sshAuthorizedKeys: [ssh-ed25519 CCCC]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: OIDCConfig
metadata: {name: staff, namespace: site}
spec: {clientId: edge, issuerUrl: "https://id.example", groupsClaim: teams, requiredClaims: [{claim: org, value: ops}]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: AWSIamConfig
metadata: {name: aws, namespace: site}
spec: {awsRegion: eu-west-1, backendMode: [CRD]}
