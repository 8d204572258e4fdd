# A KEDA manifest, as it runs on Kubernetes.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker-scaler
spec:
  scaleTargetRef:
    name: worker
  maxReplicaCount: 30
  triggers:
    - type: azure-servicebus
      name: orders
      metadata:
        queueName: orders
        messageCount: "20"
      authenticationRef:
        name: bus
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: bus
spec:
  secretTargetRef:
    - parameter: connection
      name: shop-secrets
      key: bus-connection
