// The stack that `npm run demo` installs: two releases of one chart, one of which needs the other.
import { chart, defineStack } from 'keelson';

export default defineStack({
  name: 'demo',
  defaults: { wait: true },
  releases: [
    chart({ name: 'api', namespace: 'shop', chart: './charts/app', values: ['values/api.yaml'] }),
    chart({ name: 'web', namespace: 'shop', chart: './charts/app', values: ['values/web.yaml'], needs: ['api'] }),
  ],
});
