environments:
  staging:
    kubeContext: staging
    values:
      - replicas: 1
  production:
    kubeContext: production
    values:
      - replicas: 2
