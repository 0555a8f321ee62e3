import { spawn } from 'node:child_process';
import { createSign, generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { tempFolder } from './files.ts';
import { freePort } from './ports.ts';
import { tool, toolEnv } from './tools.ts';

const AUDIENCE = 'https://vault.example.test';
const POLICY = `
path "secret/data/ci/*" { capabilities = ["read"] }
path "teams/blue/data/*" { capabilities = ["read"] }
path "transit/decrypt/sops" { capabilities = ["update"] }`;

/** A real Vault dev server. ID tokens from `idToken()` log in to the role `ci`, which may read `secret/ci/*`. */
export async function startVault() {
  const [port, rootToken] = [await freePort(), randomUUID()];
  const url = `http://127.0.0.1:${port}`;
  const child = spawn(
    tool('vault'),
    ['server', '-dev', `-dev-listen-address=127.0.0.1:${port}`, '-dev-no-store-token'],
    {
      env: { ...toolEnv(), HOME: tempFolder(), VAULT_DEV_ROOT_TOKEN_ID: rootToken },
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  const exited = once(child, 'exit');
  await new Promise((ready, failed) => {
    child.stdout.on('data', (text) => text.includes('Root Token') && ready());
    exited.then(() => failed(new Error('vault did not start')));
  });

  async function call(method, path, body) {
    const headers = { 'x-vault-token': rootToken };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  }

  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await call('POST', 'sys/mounts/transit', { type: 'transit' });
  await call('POST', 'transit/keys/sops', {});
  await call('PUT', 'sys/policies/acl/ci', { policy: POLICY });
  await call('POST', 'sys/auth/jwt', { type: 'jwt' });
  await call('POST', 'auth/jwt/config', { jwt_validation_pubkeys: publicKey.export({ type: 'spki', format: 'pem' }) });
  await call('POST', 'auth/jwt/role/ci', {
    role_type: 'jwt',
    user_claim: 'sub',
    bound_audiences: AUDIENCE,
    token_policies: 'ci',
  });

  return {
    url,
    rootToken,
    call,
    /** A new KV 2 engine refuses writes for a moment. */
    async put(path, data) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await call('POST', path, { data });
        } catch (error) {
          if (attempt > 100 || !/upgrad/i.test(error.message)) throw error;
          await new Promise((resolve) => setTimeout(resolve, 100));
        }
      }
    },
    idToken(aud = AUDIENCE) {
      const iat = Math.floor(Date.now() / 1000);
      const claims = { aud, sub: 'project_path:platform/infra', iat, exp: iat + 3600 };
      const text = [{ alg: 'RS256' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'));
      return `${text.join('.')}.${createSign('sha256').update(text.join('.')).sign(privateKey, 'base64url')}`;
    },
    liveTokens: async () => (await call('GET', 'auth/token/accessors?list=true')).data.keys.length,
    async stop() {
      child.kill();
      await exited;
    },
  };
}
