releases:
  - name: indexer
    namespace: jobs
    chart: ./charts/worker
  - name: mailer
    namespace: jobs
    chart: ./charts/worker
    needs: [indexer]
    values:
      - queues: [receipts]
