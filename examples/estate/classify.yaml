name: classify
resourceGroup: shop
type: Microsoft.App/containerApps
location: North Europe
properties:
  configuration:
    activeRevisionsMode: Single
    ingress: null
    secrets:
      - name: bus-connection
  template:
    containers:
      - name: classify
        image: registry.example/classify:1
        resources:
          cpu: 0.5
          memory: 1Gi
    scale:
      minReplicas: 0
      maxReplicas: 10
      rules:
        - name: classify
          custom:
            type: azure-servicebus
            metadata:
              queueName: classify
              messageCount: "8"
            auth:
              - secretRef: bus-connection
                triggerParameter: connection
