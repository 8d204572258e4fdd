# An API that scales on requests and on cpu.
name: api
resourceGroup: shop
type: Microsoft.App/containerApps
location: North Europe
properties:
  configuration:
    activeRevisionsMode: Single
    ingress:
      external: true
      targetPort: 8080
  template:
    containers:
      - name: api
        image: registry.example/api:1
        resources:
          cpu: 1
          memory: 2Gi
    scale:
      minReplicas: 1
      maxReplicas: 20
      rules:
        - name: web
          http:
            metadata:
              concurrentRequests: "50"
        - name: cpu
          custom:
            type: cpu
            metadata:
              type: Utilization
              value: "70"
