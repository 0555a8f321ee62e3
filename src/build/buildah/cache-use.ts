import type { Platform } from '../../core/platform.ts';
import { openRegistries } from '../../oci/registry/registries.ts';
import type { System } from '../../sys/system.ts';
import { buildahCache } from '../cache.ts';
import type { Job } from '../job.ts';
import type { Installation } from './session.ts';

// `bind` is the type of a mount that names none.
const BIND_MOUNT = /^[^#\n]*--mount=(?!\S*type=(?:cache|secret|ssh|tmpfs))/im;

/** An older buildah takes a RUN from the cache although the files that it mounts have changed. */
export function wouldGoStale({ hashesBindMounts }: Installation, { dockerfileText }: Job): boolean {
  return !hashesBindMounts && BIND_MOUNT.test(dockerfileText);
}

export async function cacheSources(system: System, installation: Installation, job: Job, platform: Platform) {
  const sources = job.registryCache ? buildahCache(job.registryCache, platform).read : [];
  const usable = installation.readsSeveralCaches ? sources : await firstFilled(system, job, sources);
  return usable.map((repository) => `--cache-from=${repository}`);
}

/** Once a branch has exported its cache, that holds all that it took from the releases' cache. */
async function firstFilled(system: System, { insecure }: Job, sources: readonly string[]): Promise<readonly string[]> {
  const [own, ...others] = sources;
  if (!own || others.length === 0) return sources;
  const tags = await openRegistries(system, { insecure })
    .repository(own)
    .tags()
    .catch(() => []);
  return tags.length > 0 ? [own] : others;
}
