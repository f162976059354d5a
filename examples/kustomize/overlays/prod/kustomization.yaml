resources:
  - ../../base
replicas:
  - { name: cache, count: 2 }
