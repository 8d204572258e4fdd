name: summarize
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
      - name: summarize
        image: registry.example/summarize:1
        resources:
          cpu: 0.5
          memory: 1Gi
    scale:
      minReplicas: 0
      maxReplicas: 40
      rules:
        - name: summarize
          custom:
            type: azure-servicebus
            metadata:
              queueName: summarize
              messageCount: "16"
            auth:
              - secretRef: bus-connection
                triggerParameter: connection
