// A project's published install.yaml, customised without editing it, and an object written in TypeScript.
// Try it: keelson render --out rendered
import { addTolerations, defineStack, manifests } from 'keelson';

export default defineStack({
  name: 'example-manifests',
  releases: [
    manifests({
      name: 'courier',
      namespace: 'courier',
      files: ['vendor/install.yaml'],
      objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'courier-routes' }, data: { eu: 'primary' } }],
      transforms: [addTolerations([{ key: 'dedicated', operator: 'Exists', effect: 'NoSchedule' }])],
    }),
  ],
});
