import { change, objectPlan, planOf, releasePlan } from '../support/plans.js';

const version = change('metadata.labels["helm.sh/chart"]', 'web-1.2.0', 'web-1.3.0');
const settings = (workers: number) =>
  `${Array.from({ length: 20 }, (_, index) => (index === 9 ? `workers = ${workers}` : `option_${index} = on`)).join('\n')}\n`;
const container = 'spec.template.spec.containers[name=web]';
const byHand = { cause: 'drift', manager: 'kubectl', time: '2026-03-01T09:30:00Z' };

/** A plan with a little of everything. */
export const samplePlan = planOf(
  [
    releasePlan('cert-manager', { namespace: 'infra', action: 'none', reasons: [] }),
    releasePlan('db', {
      reasons: ['last-revision'],
      lastRevision: { number: 4, status: 'failed' },
      objects: [
        objectPlan('StatefulSet', 'db', {
          action: 'replace',
          changes: [change('spec.serviceName', 'db', 'db-headless')],
        }),
        objectPlan('PersistentVolumeClaim', 'scratch', { action: 'delete', losesData: true }),
      ],
    }),
    releasePlan('web', {
      reasons: ['chart', 'values', 'drift'],
      chart: { before: 'web-1.2.0', after: 'web-1.3.0' },
      needs: ['shop/db', 'infra/cert-manager'],
      values: [{ path: 'image.tag', before: '1.16.0', after: '1.17.1', file: 'values/web.yaml', line: 4 }],
      hooks: [
        { type: 'chart', event: 'pre-upgrade', kind: 'Job', name: 'migrate', weight: 0 },
        {
          type: 'command',
          event: 'postsync',
          name: 'notify',
          command: ['./notify.sh', 'web is up'],
          unpredicted: true,
        },
      ],
      objects: [
        objectPlan('ServiceAccount', 'web', { changes: [version] }),
        objectPlan('Secret', 'web', {
          changes: [change('data.password', '<hidden>', '<hidden, changed>', { sensitive: true })],
        }),
        objectPlan('ConfigMap', 'web', { changes: [version, change('data["app.conf"]', settings(2), settings(8))] }),
        objectPlan('Deployment', 'web', {
          restartsPods: true,
          changes: [
            version,
            change('spec.replicas', 5, 2, byHand),
            change(`${container}.env[name=DEBUG]`, { name: 'DEBUG', value: '1' }, undefined, {
              ...byHand,
              manager: 'kubectl-set',
            }),
            change(`${container}.args`, ['serve', '--quiet'], ['serve', '--port=80']),
            change(`${container}.image`, 'nginx:1.16.0', 'nginx:1.17.1'),
          ],
        }),
      ],
    }),
    releasePlan('search', {
      action: 'install',
      reasons: ['new'],
      chart: { after: 'search-0.4.0' },
      needs: ['shop/web'],
      objects: [
        objectPlan('Service', 'search', {
          action: 'create',
          body: { apiVersion: 'v1', kind: 'Service', metadata: { name: 'search' }, spec: { ports: [{ port: 9200 }] } },
        }),
        objectPlan('Certificate', 'search', { action: 'create', verification: 'unavailable' }),
      ],
    }),
    releasePlan('legacy', {
      action: 'uninstall',
      reasons: ['pruned'],
      objects: [objectPlan('Deployment', 'legacy', { action: 'delete' })],
      kept: [
        { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'legacy', reason: 'its resource policy is keep' },
      ],
    }),
    releasePlan('web', { context: 'us', action: 'none', reasons: [] }),
  ],
  {
    problems: [
      {
        severity: 'warning',
        code: 'unused-value',
        message: 'the chart does not use updater.enable',
        hint: 'did you mean "updater.enabled"?',
        release: 'shop/web',
        file: 'values/web.yaml',
        line: 9,
      },
    ],
  },
);
