image: registry.example.com/shop/api:3.1.0
env:
  LOG_LEVEL: info
