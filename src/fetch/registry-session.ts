import { parseJson, stringAt } from '../core/data/json.js';
import { hasCode, KeelsonError } from '../core/errors.js';
import { displayUrl, parseHttpUrl } from './address.js';
import { basicAuthorization, bodyOf, type HttpRequest, type HttpResponse } from './http.js';
import { isDockerHub, type OciAddress } from './oci-address.js';
import { type Login, TOKEN_USER } from './registry-login.js';
import type { Services } from './services.js';
import type { Repository } from './types.js';

interface RegistryAccess {
  repository: Repository;
  /** Called only once the registry asks who we are. */
  login(): Promise<Login | undefined>;
}

/** Requests for one repository in a registry, with the registry's challenges answered. */
export class RegistrySession {
  readonly loginHint: string;
  private readonly services: Services;
  private readonly access: RegistryAccess;
  private readonly scope: string;
  private readonly base: URL;
  private authorization: string | undefined;

  constructor({ host, path }: OciAddress, access: RegistryAccess, services: Services) {
    const scheme = access.repository.plainHttp ? 'http' : 'https';
    this.services = services;
    this.access = access;
    this.scope = `repository:${path}:pull`;
    this.base = new URL(`${scheme}://${isDockerHub(host) ? 'registry-1.docker.io' : host}/v2/${path}/`);
    this.loginHint = `check the chart's name, and log in with \`helm registry login ${host}\` or give the repository a username and password`;
  }

  /** `resource` is relative to the repository, as in `tags/list`. */
  async get(resource: string, request: HttpRequest = {}): Promise<HttpResponse> {
    const response = await this.send(resource, request).catch((error) => {
      // As with Docker, a registry on this machine does not need TLS.
      if (!(hasCode(error, 'not-https') && isLoopback(this.base))) throw error;
      this.base.protocol = 'http:';
      return this.send(resource, request);
    });
    // A challenge from a host that we were redirected to must not get our credentials.
    if (response.status !== 401 || response.url.origin !== this.base.origin) return response;
    this.authorization = await this.answer(response.header('www-authenticate') ?? '');
    return this.authorization === undefined ? response : this.send(resource, request);
  }

  private send(resource: string, request: HttpRequest): Promise<HttpResponse> {
    const { pathname, search } = parseHttpUrl(resource, this.base);
    const url = Object.assign(new URL(this.base), { pathname, search });
    return this.services.http.send(url, { ...request, authorization: this.authorization, tls: this.access.repository });
  }

  private async answer(challenge: string): Promise<string | undefined> {
    const login = await this.access.login();
    const basic = login && basicAuthorization(login.username, login.password, this.services.secrets);
    const realm = /\bbearer /i.test(challenge) ? parameterOf(challenge, 'realm') : undefined;
    if (realm === undefined) return basic;

    const url = parseHttpUrl(realm, this.base);
    if (login && url.protocol === 'http:' && this.base.protocol === 'https:') {
      const message = `${this.base.host} wants credentials sent without TLS, to ${displayUrl(url)}`;
      throw new KeelsonError('insecure-login', message, { hint: "tell the registry's owner" });
    }
    const service = parameterOf(challenge, 'service');
    const query = { ...(service && { service }), scope: parameterOf(challenge, 'scope') ?? this.scope };
    const request: HttpRequest = { tls: this.access.repository };
    if (login?.username === TOKEN_USER) {
      const grant = { grant_type: 'refresh_token', refresh_token: login.password, client_id: 'keelson' };
      request.form = new URLSearchParams({ ...query, ...grant });
    } else {
      request.authorization = basic;
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    }
    return `Bearer ${await this.requestToken(url, request)}`;
  }

  private async requestToken(url: URL, request: HttpRequest): Promise<string> {
    const answer = parseJson(bodyOf(await this.services.http.send(url, request), this.loginHint));
    const token = stringAt(answer, 'token') || stringAt(answer, 'access_token');
    if (!token) throw new KeelsonError('access-denied', `${displayUrl(url)} gave no token`, { hint: this.loginHint });
    this.services.secrets.add(token);
    return token;
  }
}

function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

function parameterOf(challenge: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`[ ,]${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(challenge) ?? [];
  return quoted ?? bare;
}
