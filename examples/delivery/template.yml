# The service's own repository has this as /deploy/template.yml.
apiVersion: template.openshift.io/v1
kind: Template
parameters:
- {name: REGISTRY, required: true}
- {name: IMAGE_TAG, required: true}
- {name: REPLICAS, value: "1"}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: shop}
  spec:
    replicas: ${{REPLICAS}}
    selector:
      matchLabels: {app: shop}
    template:
      metadata:
        labels: {app: shop}
      spec:
        containers:
        - name: api
          image: ${REGISTRY}/api:${IMAGE_TAG}
          resources:
            requests: {cpu: 0.5}
        - name: web
          image: ${REGISTRY}/web:${IMAGE_TAG}
- apiVersion: v1
  kind: Service
  metadata: {name: shop}
  spec:
    selector: {app: shop}
    ports: [{name: http, port: 80}]
