// A kustomization as a release, with history and rollback. It needs kustomize or kubectl on PATH.
// Try it: keelson render
import { defineStack, kustomize, rewriteRegistry } from 'keelson';

export default defineStack({
  name: 'example-kustomize',
  releases: [
    kustomize({
      name: 'cache',
      namespace: 'shop',
      path: 'overlays/prod',
      transforms: [rewriteRegistry({ 'docker.io': 'mirror.example.com/hub' })],
    }),
  ],
});
