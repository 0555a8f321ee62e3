import { readdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import seeds from '@sigstore/tuf/seeds.json' with { type: 'json' };
import { type Fetcher, Updater } from 'tuf-js';
import { DownloadHTTPError } from 'tuf-js/dist/error.js';
import { messageOf, UnfinishedError } from '../core/errors.ts';
import { withTempFolder, writeAtomically } from '../sys/files.ts';
import type { System } from '../sys/system.ts';

export interface TufRepository {
  readonly url: string;
  /** The root metadata that everything else must descend from. */
  readonly root: Buffer;
}

const PUBLIC_URL = 'https://tuf-repo-cdn.sigstore.dev';

export function fetchPublicTarget(system: System, target: string): Promise<string> {
  return fetchTarget(system, { url: PUBLIC_URL, root: Buffer.from(seeds[PUBLIC_URL]['root.json'], 'base64') }, target);
}

/**
 * The cache is used until its metadata expires, but is never trusted: variables choose where it is. So each run starts
 * from the root that was built in, and checks the cached files as it would downloaded ones.
 */
export function fetchTarget(system: System, repository: TufRepository, target: string): Promise<string> {
  const cacheHome = system.env.XDG_CACHE_HOME || join(system.env.HOME || homedir(), '.cache');
  const cache = join(cacheHome, 'goldseal', 'tuf', encodeURIComponent(repository.url));
  // tuf-js writes in place, which a parallel job must not see, so it works on a copy.
  return withTempFolder('tuf', async (folder) => {
    await copyFiles(cache, folder);
    await writeFile(join(folder, 'root.json'), repository.root);
    try {
      const content = await download(system, repository.url, folder, target);
      await copyFiles(folder, cache);
      return content;
    } catch (error) {
      system.signal.throwIfAborted();
      throw new UnfinishedError('TUF_UNAVAILABLE', `could not get Sigstore's ${target}: ${messageOf(error)}`, {
        where: repository.url,
        cause: error,
        hint: 'Check the network, or name a file: --trusted-root, signing.trustedRoot, signing.config.',
      });
    }
  });
}

async function download(system: System, url: string, folder: string, target: string): Promise<string> {
  const updater = new Updater({
    metadataBaseUrl: url,
    targetBaseUrl: `${url}/targets`,
    metadataDir: folder,
    targetDir: folder,
    fetcher: fetcherFor(system),
    forceCache: true,
  });
  const info = await updater.getTargetInfo(target);
  if (!info) throw new Error('the repository does not list it');
  return readFile((await updater.findCachedTarget(info)) ?? (await updater.downloadTarget(info)), 'utf8');
}

function fetcherFor({ http }: System): Fetcher {
  const downloadBytes = async (url: string, limit: number) => {
    const response = await http.send({ url, limit, timeoutMs: 15_000 });
    if (!response.ok) throw new DownloadHTTPError(`HTTP ${response.status} for ${url}`, response.status);
    return response.body;
  };
  return {
    downloadBytes,
    downloadFile: (url, limit, use) =>
      withTempFolder('tuf', async (folder) => {
        await writeFile(join(folder, 'download'), await downloadBytes(url, limit));
        return use(join(folder, 'download'));
      }),
  };
}

/** A cache that is missing, unreadable or read-only costs only time. */
async function copyFiles(from: string, to: string): Promise<void> {
  const names = await readdir(from).catch(() => []);
  await Promise.allSettled(
    names.map(async (name) => writeAtomically(join(to, name), await readFile(join(from, name)))),
  );
}
