import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { formatPlatform } from '../../core/platform.ts';
import type { System } from '../../sys/system.ts';
import { copyOf } from './copy.ts';
import { discard, type Engine, engineFailed, reasonOf, request, statusOf } from './docker-engine.ts';
import { loadCopy } from './docker-load.ts';
import { collectOutput } from './docker-output.ts';
import { exited, notStarted, TOO_MUCH_OUTPUT, timedOut } from './output.ts';
import type { ContainerOptions, Execute, Execution, LoadedImage, RunnableImage, Runner, Step } from './types.ts';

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
        const tag = `${copy.name.split(':')[1]}-${container.id.slice(0, 12)}`;
        const repo = copy.name.replace(/:.*/, '');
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

/** A container that must be stopped is left running here: removing it kills it. */
async function runToEnd(container: Docker.Container, step: Step, timeoutMs: number, signal: AbortSignal) {
  const attaching = container.attach({ stream: true, stdout: true, stderr: true });
  const attached = (await request('attach to a container', attaching)) as unknown as Readable;
  const output = collectOutput(attached, !step.tty);
  const finish = async (): Promise<Execution> => {
    if (!(await output.ended)) return { end: { problem: TOO_MUCH_OUTPUT }, stdout: '', stderr: '' };
    const { StatusCode } = await container.wait();
    const { stdout, stderr } = output.text();
    return exited(StatusCode, stdout, stderr);
  };
  const limit = deadline(signal);
  try {
    const refusal = await request(
      'start a container',
      container.start().then(() => undefined, refusalOf),
    );
    if (refusal !== undefined) return notStarted(refusal);
    const execution = await Promise.race([finish(), limit.after(timeoutMs)]).catch((error) => {
      throw engineFailed('run a container', error);
    });
    signal.throwIfAborted();
    return execution ?? { end: { problem: timedOut(timeoutMs) }, ...output.text() };
  } finally {
    limit.cancel();
    attached.destroy();
  }
}

/** An answer is about this command; a lost connection is not. */
function refusalOf(error: unknown): string {
  if (statusOf(error) === undefined) throw error;
  return reasonOf(error).replace(/^.*unable to start container process: |: unknown$/g, '');
}

/** `after` resolves when the time is up, or at Ctrl-C. */
function deadline(signal: AbortSignal) {
  let cancel = () => {};
  const after = (ms: number) =>
    new Promise<undefined>((resolve) => {
      const end = () => resolve(undefined);
      const timer = setTimeout(end, signal.aborted ? 0 : ms);
      signal.addEventListener('abort', end);
      cancel = () => {
        clearTimeout(timer);
        signal.removeEventListener('abort', end);
      };
    });
  return { after, cancel: () => cancel() };
}
