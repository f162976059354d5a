// A Jsonnet program as a release. It needs jsonnet on PATH.
// Try it: keelson render
import { addLabels, defineStack, jsonnet } from 'keelson';

export default defineStack({
  name: 'example-jsonnet',
  releases: [
    jsonnet({
      name: 'api',
      namespace: 'shop',
      file: 'main.jsonnet',
      libraryPaths: ['lib'],
      topLevelArguments: { replicas: 2 },
      transforms: [addLabels({ team: 'checkout' })],
    }),
  ],
});
