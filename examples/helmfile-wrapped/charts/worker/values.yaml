queues: [default]
