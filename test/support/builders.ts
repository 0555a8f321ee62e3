import { join } from 'node:path';
import { mustExec } from './cli.ts';
import { tempFolder, writeFiles } from './files.ts';
import { startDocker, tool, toolEnv } from './tools.ts';

/** What `describeWith` must be told for `privateBuilder`. */
export const BUILDER_TOOLS = { buildx: ['docker', 'dockerd', 'busybox'], buildah: ['buildah', 'busybox'] };

/**
 * A real builder with a store that no other test uses.
 * Resolves to `{env, emptyStore(), containers(), stop()}`; `env` is a whole environment that selects the store.
 */
export function privateBuilder(name) {
  return name === 'buildx' ? privateDocker() : privateBuildah();
}

async function privateDocker() {
  const { host, stop } = await startDocker({ dataDir: tempFolder() });
  const env = { ...toolEnv(), DOCKER_HOST: host };
  const docker = (...args) => mustExec(tool('docker'), args, { env });
  return {
    env,
    emptyStore: () => docker('system', 'prune', '--all', '--force'),
    containers: async () => (await docker('ps', '--all', '--quiet')).split('\n').filter(Boolean),
    stop,
  };
}

async function privateBuildah() {
  const folder = tempFolder();
  // vfs mounts nothing, so the store can be removed like any folder.
  const settings = `[storage]\ndriver = "vfs"\ngraphroot = "${folder}/root"\nrunroot = "${folder}/run"\n`;
  writeFiles(folder, { 'storage.conf': settings });
  const env = { ...toolEnv(), CONTAINERS_STORAGE_CONF: join(folder, 'storage.conf') };
  const buildah = (...args) => mustExec(tool('buildah'), args, { env });
  return {
    env,
    emptyStore: () => buildah('rmi', '--all', '--force'),
    containers: async () => (await buildah('containers', '--all', '--quiet')).split('\n').filter(Boolean),
    stop: () => buildah('rm', '--all'),
  };
}
