import { allFinished } from '../core/concurrency.ts';
import { basicToken, credentialsFor } from '../oci/registry/credentials.ts';
import type { System } from '../sys/system.ts';

/** The `auths` of Docker's config.json, which is also the form of buildah's auth.json. */
export type Logins = Readonly<Record<string, { readonly auth: string; readonly identitytoken?: string }>>;

/** The builder logs in as goldseal's own registry client does, so that a job needs no `docker login`. */
export async function loginsFor(system: System, hosts: readonly string[]): Promise<Logins> {
  const entries = await allFinished(
    hosts.map(async (host) => {
      const credentials = await credentialsFor(system, host);
      if (!credentials) return [];
      const identity = credentials.username === '<token>' && { identitytoken: credentials.password };
      return [[host, { auth: basicToken(credentials), ...identity }] as const];
    }),
  );
  return Object.fromEntries(entries.flat());
}
