import { defineConfig } from 'vitest/config';

const clusterTests = 'test/**/*.cluster.test.ts';
const common = { testTimeout: 120_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/setup-run.ts',
    // Tests mostly wait for other programs, so even two cores are better used by two workers.
    maxWorkers: '100%',
    projects: [
      { test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: [clusterTests], ...common } },
      { test: { name: 'cluster', include: [clusterTests], globalSetup: 'test/support/setup-cluster.ts', ...common } },
    ],
  },
});
