// How the three programs are started. Each runs in the sandbox's folder, so file names are relative to it.
import { CONTROLLERS_USER, NODE_USER } from './credentials.js';

/**
 * etcd listens on Unix sockets, which the folder's permissions keep private. On a TCP port, any local user could read
 * its data. etcd requires socket names of the form `host:port`, and creates files with those names.
 */
export const ETCD_SOCKET = 'etcd-client:0';
const ETCD_CLIENT_URL = `unix://${ETCD_SOCKET}`;
const ETCD_PEER_URL = 'unix://etcd-peer:0';

/** The API server calls webhooks at their Service's address. On loopback, such a call cannot reach a real network. */
const SERVICE_RANGE = '127.96.0.0/16';

export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'None', users: [CONTROLLERS_USER, NODE_USER, 'system:apiserver'] }, { level: 'Metadata' }],
};

export function etcdFlags(): string[] {
  return toFlags({
    'data-dir': 'etcd',
    'listen-client-urls': ETCD_CLIENT_URL,
    'advertise-client-urls': ETCD_CLIENT_URL,
    'listen-peer-urls': ETCD_PEER_URL,
    'initial-advertise-peer-urls': ETCD_PEER_URL,
    'initial-cluster': `default=${ETCD_PEER_URL}`,
    'unsafe-no-fsync': true,
    'heartbeat-interval': 20,
    'election-timeout': 100,
  });
}

export function apiServerFlags({ port, audit }: { port: number; audit: boolean }): string[] {
  return toFlags({
    'etcd-servers': ETCD_CLIENT_URL,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    // Endpoints may not be loopback addresses, so the `kubernetes` Service gets none.
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': SERVICE_RANGE,
    'tls-cert-file': 'api-server.crt',
    'tls-private-key-file': 'api-server.key',
    'client-ca-file': 'ca.crt',
    'token-auth-file': 'tokens.csv',
    'authorization-mode': 'RBAC',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': 'service-accounts.key',
    'service-account-signing-key-file': 'service-accounts.key',
    'requestheader-client-ca-file': 'front-proxy-ca.crt',
    'requestheader-allowed-names': 'front-proxy',
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
    'proxy-client-cert-file': 'front-proxy.crt',
    'proxy-client-key-file': 'front-proxy.key',
    'kubelet-certificate-authority': 'ca.crt',
    'kubelet-client-certificate': 'api-server.crt',
    'kubelet-client-key': 'api-server.key',
    'kubelet-preferred-address-types': 'InternalIP',
    'allow-privileged': true,
    // This plugin taints a new node as not ready, and the controller that would remove the taint is off.
    'disable-admission-plugins': 'TaintNodesByCondition',
    profiling: false,
    ...(audit && {
      'audit-policy-file': 'audit-policy.json',
      'audit-log-path': 'audit.log',
      'audit-log-maxsize': 4096,
    }),
  });
}

export function controllerManagerFlags(): string[] {
  return toFlags({
    kubeconfig: 'controllers.kubeconfig',
    // The simulated node sends no heartbeats.
    controllers: '*,-nodelifecycle',
    'leader-elect': false,
    'secure-port': 0,
    'root-ca-file': 'ca.crt',
    'service-account-private-key-file': 'service-accounts.key',
    'cluster-signing-cert-file': 'ca.crt',
    'cluster-signing-key-file': 'ca.key',
    'flex-volume-plugin-dir': 'volume-plugins',
    'kube-api-qps': 1000,
    'kube-api-burst': 2000,
    'pvclaimbinder-sync-period': '2s',
  });
}

function toFlags(settings: Record<string, string | number | boolean>): string[] {
  return Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
}
