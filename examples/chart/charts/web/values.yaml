replicaCount: 1
image: registry.example.com/web:1.4.2
logLevel: info
args:
  - --port=8080
