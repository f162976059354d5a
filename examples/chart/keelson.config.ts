// A chart with layered values, an edited default list, extra files and a typed transform.
// Try it: keelson render -e prod
import { append, chart, defineStack, forKind, restartOnConfigChange } from 'keelson';

export default defineStack({
  name: 'example-chart',
  environments: {
    dev: { config: { replicas: 1 } },
    prod: { config: { replicas: 3 } },
  },
  releases: ({ environment, config }) => [
    chart({
      name: 'web',
      namespace: 'shop',
      chart: './charts/web',
      values: [`values/${environment}.yaml`, { replicaCount: config.replicas, args: append(['--metrics']) }],
      files: { dashboards: 'dashboards' },
      transforms: [
        forKind('Deployment', (deployment) => {
          deployment.spec.revisionHistoryLimit = 3;
        }),
        restartOnConfigChange(),
      ],
    }),
  ],
});
