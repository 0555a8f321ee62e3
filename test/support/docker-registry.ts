import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, waitForPort } from './ports.ts';
import { tool, toolEnv } from './tools.ts';

/** The one account of a registry started with `auth: 'basic'`. */
export const BASIC_CREDENTIALS = { username: 'tester', password: 'registry-password' } as const;
const HTPASSWD = 'tester:$2y$04$QnUYHdPtdx7bTQ8o9DfDyuQqoRXWVOhY7fgxklBAKGfoOW793sOR.';

/** https://distribution.github.io/distribution/about/configuration/#token */
export interface TokenAuth {
  readonly realm: string;
  readonly service: string;
  readonly issuer: string;
  /** Path of a PEM file with the certificate whose key signs the tokens. */
  readonly rootCertBundle: string;
}

export interface DockerRegistryOptions {
  readonly auth?: 'basic' | TokenAuth;
  /** Whether manifests and blobs can be deleted. Default: true. */
  readonly deletes?: boolean;
  /** Paths of PEM files, to serve HTTPS. */
  readonly tls?: { readonly certificate: string; readonly key: string };
}

export interface DockerRegistry {
  /** `127.0.0.1:PORT` */
  readonly host: string;
  readonly storageDir: string;
  stop(): Promise<void>;
}

/** Debian's docker-registry (distribution 2.8, which has no referrers API), empty, on a free loopback port. */
export async function startDockerRegistry(options: DockerRegistryOptions = {}): Promise<DockerRegistry> {
  const dir = await mkdtemp(join(tmpdir(), 'docker-registry-'));
  const storageDir = join(dir, 'storage');
  const port = await freePort();
  const host = `127.0.0.1:${port}`;
  const config = {
    version: '0.1',
    log: { level: 'error', accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: storageDir }, delete: { enabled: options.deletes ?? true } },
    http: { addr: host, secret: 'test', tls: options.tls },
    auth: await authSection(options.auth, dir),
  };
  await writeFile(join(dir, 'config.yml'), JSON.stringify(config));

  const server = spawn(tool('docker-registry'), ['serve', join(dir, 'config.yml')], {
    env: toolEnv(),
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  async function stop(): Promise<void> {
    server.kill('SIGKILL');
    await exited;
    await rm(dir, { recursive: true, force: true });
  }
  await waitForPort(port, server).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { host, storageDir, stop };
}

async function authSection(auth: DockerRegistryOptions['auth'], dir: string): Promise<object | undefined> {
  if (auth === undefined) return undefined;
  if (auth !== 'basic') {
    const { rootCertBundle, ...token } = auth;
    return { token: { ...token, rootcertbundle: rootCertBundle } };
  }
  const path = join(dir, 'htpasswd');
  await writeFile(path, `${HTPASSWD}\n`);
  return { htpasswd: { realm: 'test', path } };
}
