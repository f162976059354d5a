image: ""
replicas: 1
env: {}
config: ""
