import { randomUUID, sign } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { answerJson, serveOnLoopback } from '../../src/sys/server.ts';
import { privateCa } from './private-ca.ts';

export const TOKEN_ACCOUNT = { username: 'pusher', password: 'pass:wörd-1234', refreshToken: 'refresh-token-1234' };

/**
 * Issues tokens that docker-registry accepts (https://distribution.github.io/distribution/spec/auth/jwt/).
 * The account may do anything outside `secret/`; anyone may pull from `public/`. As with real services, a denied scope
 * still yields a token. `next` holds overrides `{expired, expiresIn}`, one for each of the coming tokens.
 */
export async function startTokenService() {
  const { leaf, tls, files } = privateCa();
  const requests = [];
  const next = [];
  const server = await serveOnLoopback(async (request, response) => {
    const isPost = request.method === 'POST';
    const form = isPost ? new URLSearchParams(await text(request)) : new URL(request.url, server.url).searchParams;
    const scopes = form.getAll('scope').flatMap((scope) => scope.split(' '));
    requests.push({ method: request.method, scopes });
    const offered = isPost ? form.get('refresh_token') : request.headers.authorization;
    const basic = `Basic ${Buffer.from(`${TOKEN_ACCOUNT.username}:${TOKEN_ACCOUNT.password}`).toString('base64')}`;
    if (offered && offered !== (isPost ? TOKEN_ACCOUNT.refreshToken : basic)) {
      return answerJson(response, 401, { errors: [{ code: 'UNAUTHORIZED', message: 'wrong password' }] });
    }
    const { expired, expiresIn = 300 } = next.shift() ?? {};
    const now = Math.floor(Date.now() / 1000);
    const access = scopes.map((scope) => granted(scope, Boolean(offered)));
    const claims = { iss: 'test', aud: form.get('service'), nbf: now - 900, exp: now + (expired ? -600 : 300), access };
    const header = { typ: 'JWT', alg: 'ES256', x5c: [leaf.toString('base64')] };
    const signed = [header, { ...claims, jti: randomUUID() }].map(base64Json).join('.');
    const signature = sign('sha256', Buffer.from(signed), { key: tls.key, dsaEncoding: 'ieee-p1363' });
    const token = `${signed}.${signature.toString('base64url')}`;
    answerJson(response, 200, { [isPost ? 'access_token' : 'token']: token, expires_in: expiresIn });
  });
  const auth = {
    realm: `${server.url}/jwt/auth`,
    service: 'container_registry',
    issuer: 'test',
    rootCertBundle: files.ca,
  };
  return { ...server, auth, requests, next };
}

function granted(scope, isLoggedIn) {
  const [type, name, asked] = scope.split(':');
  const allows = (action) =>
    isLoggedIn ? !name.startsWith('secret/') : name.startsWith('public/') && action === 'pull';
  return { type, name, actions: asked.split(',').filter(allows) };
}

function base64Json(value) {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}
