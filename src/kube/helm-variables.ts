// Helm's variables override the kubeconfig, so that a script that sets them deploys to the same place with keelson.
import path from 'node:path';
import { hasCode, KeelsonError } from '../core/errors.js';
import { readBytes } from '../core/system/text-file.js';
import { switchOf } from '../core/system/variables.js';
import type { ClusterAccess, Kubeconfig, UserAccess } from './access.js';
import type { ImpersonationOptions } from './impersonation.js';
import { serverAddress } from './kubeconfig-entries.js';

type Variables = Record<string, string | undefined>;

/** What plans call the cluster where the variables alone describe it. */
const SERVER_CONTEXT = 'HELM_KUBEAPISERVER';

/** `find` reads the kubeconfig. With HELM_KUBEAPISERVER there need not be one. */
export function withHelmVariables(find: () => Kubeconfig, env: Variables, cwd: string): Kubeconfig {
  const kubeconfig = env.HELM_KUBEAPISERVER ? withServerContext(find) : find();
  const currentContext = env.HELM_KUBECONTEXT || kubeconfig.currentContext;
  return {
    ...kubeconfig,
    currentContext,
    resolve(context) {
      const access = kubeconfig.resolve(context || currentContext);
      const namespace = env.HELM_NAMESPACE || access.namespace;
      return { ...access, ...addressIn(env), ...trustIn(env, cwd), namespace, user: withToken(access.user, env) };
    },
  };
}

/** Each flag beats its own variable. */
export function impersonationFrom({ as, asGroups }: ImpersonationOptions, env: Variables): ImpersonationOptions {
  const groups = (env.HELM_KUBEASGROUPS ?? '').replace(/^[, ]+|[, ]+$/g, '');
  return { as: as || env.HELM_KUBEASUSER, asGroups: asGroups?.length || !groups ? asGroups : groups.split(',') };
}

/** Whether the variables lead to another server or user than kubectl would use. */
export function overridesAccess(env: Variables): boolean {
  return Boolean(env.HELM_KUBEAPISERVER || env.HELM_KUBETOKEN || env.HELM_KUBEASUSER || env.HELM_KUBEASGROUPS);
}

/** A pod's service account gives only its namespace, since its token is not meant for another server. */
function withServerContext(find: () => Kubeconfig): Kubeconfig {
  const found = unlessMissing(find);
  const inPod = found?.files.length === 0;
  if (found?.currentContext && !inPod) return found;
  const bare: ClusterAccess = {
    context: SERVER_CONTEXT,
    server: '',
    namespace: inPod ? found.resolve().namespace : 'default',
    insecureSkipTlsVerify: false,
    disableCompression: false,
    user: {},
  };
  const files = inPod ? undefined : found;
  return {
    files: files?.files ?? [],
    currentContext: SERVER_CONTEXT,
    contexts: [...(files?.contexts ?? []), SERVER_CONTEXT],
    resolve(context = SERVER_CONTEXT) {
      if (context === SERVER_CONTEXT) return bare;
      if (files) return files.resolve(context);
      throw new KeelsonError('unknown-context', `there is no context "${context}", since there is no kubeconfig`, {
        hint: `pass --kube-context ${SERVER_CONTEXT} to use the server in that variable, or set KUBECONFIG`,
      });
    },
  };
}

function unlessMissing(find: () => Kubeconfig): Kubeconfig | undefined {
  try {
    return find();
  } catch (error) {
    if (hasCode(error, 'kubeconfig-not-found')) return undefined;
    throw error;
  }
}

/** Another server does not keep the kubeconfig's `tls-server-name`. */
function addressIn({ HELM_KUBEAPISERVER, HELM_KUBETLS_SERVER_NAME }: Variables): Partial<ClusterAccess> {
  const tlsServerName = HELM_KUBETLS_SERVER_NAME || undefined;
  if (!HELM_KUBEAPISERVER) return tlsServerName ? { tlsServerName } : {};
  const server = serverAddress(HELM_KUBEAPISERVER);
  if (server) return { server, tlsServerName };
  throw new KeelsonError('bad-kubeconfig', 'HELM_KUBEAPISERVER is not the address of a server', {
    hint: 'set it to an address like https://host:6443',
  });
}

/** Either variable replaces both the kubeconfig's authority and its `insecure-skip-tls-verify`. */
function trustIn(env: Variables, cwd: string): Partial<ClusterAccess> {
  const file = env.HELM_KUBECAFILE;
  const insecure = switchOf(env.HELM_KUBEINSECURE_SKIP_TLS_VERIFY);
  if (!file) return insecure ? { insecureSkipTlsVerify: true, certificateAuthority: undefined } : {};
  if (insecure) {
    throw new KeelsonError('bad-kubeconfig', 'HELM_KUBECAFILE and HELM_KUBEINSECURE_SKIP_TLS_VERIFY are both set', {
      hint: 'unset one of the two',
    });
  }
  return { insecureSkipTlsVerify: false, certificateAuthority: readBytes(path.resolve(cwd, file), 'HELM_KUBECAFILE') };
}

/** As in Helm, a token file still wins, and a client certificate is still presented. */
function withToken(user: UserAccess, { HELM_KUBETOKEN: token }: Variables): UserAccess {
  const { tokenFile, clientCertificate, impersonate } = user;
  return token ? { token, tokenFile, clientCertificate, impersonate } : user;
}
