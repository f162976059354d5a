// keelson's extras around a helmfile that stays as it is, and that helmfile can still run.
// Try it: keelson render
import { addNodeSelector, append, defineStack, helmfile } from 'keelson';

export default defineStack({
  name: 'example-helmfile',
  releases: [
    helmfile({
      file: 'helmfile.yaml',
      release: (release) => {
        if (release.name === 'mailer') release.values.push({ queues: append(['newsletter']) });
      },
    }),
  ],
  transforms: [addNodeSelector({ pool: 'batch' })],
});
