policyEnforcementMode: default
routingMode: ""
operator:
  replicas: 2
hubble:
  enabled: true
agent: true
