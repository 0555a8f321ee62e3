import type Docker from 'dockerode';
import { formatPlatform } from '../../core/platform.ts';
import type { System } from '../../sys/system.ts';
import { copyOf } from './copy.ts';
import { discard, type Engine, request } from './docker-engine.ts';
import { loadCopy } from './docker-load.ts';
import { runToEnd } from './docker-run.ts';
import type { ContainerOptions, Execute, LoadedImage, RunnableImage, Runner, Step } from './types.ts';

/** `runtime` is one that the engine knows by name, such as runsc. */
export function dockerRunner({ docker, architecture }: Engine, runtime: string | undefined): Runner {
  return { name: 'docker', architecture, load: (system, image) => load(system, docker, image, runtime) };
}

async function load(system: System, docker: Docker, image: RunnableImage, runtime?: string): Promise<LoadedImage> {
  const copy = copyOf(image);
  const removeImage = (name: string) =>
    discard(system, `the image ${name}`, docker.getImage(name).remove({ noprune: true }));
  try {
    await loadCopy(docker, copy, image, system.signal);
  } catch (error) {
    await removeImage(copy.name);
    throw error;
  }

  return {
    unload: () => removeImage(copy.name),
    async inWorkspace(options, work) {
      const cleanUps: (() => Promise<void>)[] = [];
      let latest: Docker.Container | undefined;
      const snapshot = async (container: Docker.Container) => {
        const [repo, tag] = [copy.repository, container.id];
        cleanUps.unshift(() => removeImage(`${repo}:${tag}`));
        await request('keep the files of a setup command', container.commit({ repo, tag }));
        return `${repo}:${tag}`;
      };
      const execute: Execute = async (step) => {
        system.signal.throwIfAborted();
        const Image = latest ? await snapshot(latest) : copy.name;
        const settings = { ...settingsOf(step, options, runtime), Image };
        const query = { platform: formatPlatform(image.platform) };
        const container = await request('create a container', docker.createContainer({ ...settings, ...query }));
        cleanUps.unshift(() => discard(system, 'a container', container.remove({ force: true, v: true })));
        latest = container;
        return runToEnd(container, step, options.timeoutMs, system.signal);
      };
      try {
        return await work(execute);
      } finally {
        for (const cleanUp of cleanUps) await cleanUp();
      }
    },
  };
}

function settingsOf(step: Step, options: ContainerOptions, runtime?: string): Docker.ContainerCreateOptions {
  return {
    // With an entrypoint given, no engine adds a command of the image's own.
    Entrypoint: [...step.argv],
    Cmd: [],
    Env: Array.from(new Map([...(step.hostEnv ?? []), ...step.env]), ([name, value]) => `${name}=${value}`),
    User: options.user,
    Tty: step.tty,
    AttachStdout: true,
    AttachStderr: true,
    HostConfig: {
      NetworkMode: options.network,
      Privileged: options.privileged,
      CapAdd: options.capabilities,
      Binds: options.bindMounts && [...options.bindMounts],
      Runtime: runtime,
      LogConfig: { Type: 'none', Config: {} },
    },
  };
}
