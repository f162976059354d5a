image: registry.example.com/shop/web:1.4.0
replicas: 2
config: |
  listen 8080;
  gzip on;
  proxy_read_timeout 30s;
  proxy_pass http://api;
