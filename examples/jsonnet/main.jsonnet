local app = import 'app.libsonnet';

function(replicas) {
  api: app('api', 'registry.example.com/api:3.0.1', replicas),
}
