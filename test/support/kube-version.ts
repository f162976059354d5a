// What depends on the version of Kubernetes that KEELSON_TEST_KUBE_VERSION chooses.
import { kubeVersion } from '../../scripts/test-programs.mjs';
import type { SandboxOptions } from '../../src/sandbox/sandbox.js';
import { pathWithPrograms } from './programs.js';

export const isAtLeast = (version: string): boolean => kubeVersion.localeCompare(version, 'en', { numeric: true }) >= 0;

/** Before 1.30, ValidatingAdmissionPolicy is a beta API that a cluster has to switch on. */
const hasStablePolicies = isAtLeast('1.30');

export const POLICY_API = `admissionregistration.k8s.io/${hasStablePolicies ? 'v1' : 'v1beta1'}`;

export const sandboxOptions: SandboxOptions = {
  kubeVersion,
  env: { PATH: pathWithPrograms() },
  extraApiServerFlags: hasStablePolicies
    ? []
    : ['--feature-gates=ValidatingAdmissionPolicy=true', `--runtime-config=${POLICY_API}=true`],
};
