import { isRecord } from '../core/data.ts';
import { UsageError } from '../core/errors.ts';
import { type HttpResponse, jsonOf, unexpectedAnswer } from '../sys/http.ts';
import type { Vault } from './vault.ts';

/** The latest version of a KV 2 secret. `path` is written as for `vault kv get`, or with the API's `data/` in it. */
export async function readKv(vault: Vault, path: string): Promise<unknown> {
  const clean = path.replace(/^\/+|\/+$/g, '');
  const mount = await mountOf(vault, clean);
  const name = clean.slice(mount.length);
  let response = await vault.get(encodePath(`${mount}data/${name}`));
  if (!response.ok && name.startsWith('data/')) response = await vault.get(encodePath(clean));
  if (response.status === 404) {
    throw new UsageError('SECRET_MISSING', 'Vault has no such secret', { where: `vault:${path}` });
  }
  return dataOf(response).data;
}

/** A mount's name may have slashes in it. Vault's own CLI asks the same question. */
async function mountOf(vault: Vault, path: string): Promise<string> {
  const { path: mount, options } = dataOf(await vault.get(encodePath(`sys/internal/ui/mounts/${path}`)));
  if (typeof mount === 'string' && isRecord(options) && options.version === '2') return mount;
  throw new UsageError('SECRET_INVALID', 'the path is not in a KV version 2 secrets engine', {
    where: `vault:${path}`,
  });
}

function dataOf(response: HttpResponse): Record<string, unknown> {
  if (!response.ok) {
    const hint = response.status === 403 ? "Check the path, and that the token's policy may read it." : undefined;
    throw unexpectedAnswer('VAULT_READ_FAILED', 'Vault did not give the secret', response, hint);
  }
  const answer = jsonOf(response);
  return isRecord(answer) && isRecord(answer.data) ? answer.data : {};
}

function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}
