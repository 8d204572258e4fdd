name: office
resourceGroup: shop
type: Microsoft.App/containerApps
location: UK South
properties:
  configuration:
    ingress: null
    secrets:
      - name: storage
  template:
    containers:
      - name: worker
        image: registry.example/worker:1
        resources: {cpu: 1, memory: 2Gi}
    scale:
      minReplicas: 0
      maxReplicas: 20
      rules:
        - name: uploads
          azureQueue:
            queueName: uploads
            queueLength: 10
            auth:
              - {secretRef: storage, triggerParameter: connection}
        - name: hours
          custom:
            type: cron
            metadata:
              timezone: Europe/London
              start: 0 8 * * 1-5
              end: 0 18 * * 1-5
              desiredReplicas: "2"
