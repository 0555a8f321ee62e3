import { rootCertificates } from 'node:tls';
// undici's main module also loads fetch, WebSocket and mocks, which would treble the time to the first request.
import request from 'undici/lib/api/api-request.js';
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js';
import type { Environment } from '../core/ci.ts';
import { exists, readText } from './files.ts';

const NEVER_PROXIED = ['localhost', '127.0.0.1', '[::1]'];
const CA_VARIABLES = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'CI_SERVER_TLS_CA_FILE'];

/** Sends one request, through the proxy and with the certificate authorities that the environment names. */
export async function createTransport(env: Environment) {
  const tls = { ca: await certificateAuthorities(env) };
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? '';
  const agent = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
    noProxy: noProxy === '*' ? noProxy : [noProxy, ...NEVER_PROXIED].join(','),
    connect: tls,
    requestTls: tls,
    proxyTls: tls,
    connections: 32,
  });
  return request.bind(agent);
}

async function certificateAuthorities(env: Environment): Promise<string[] | undefined> {
  const bundles: string[] = [];
  for (const path of new Set(CA_VARIABLES.map((name) => env[name]))) {
    if (path && (await exists(path))) bundles.push(await readText(path));
  }
  return bundles.length > 0 ? [...rootCertificates, ...bundles] : undefined;
}
