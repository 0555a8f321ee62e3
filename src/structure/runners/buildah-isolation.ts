import type { Environment } from '../../core/ci.ts';
import { lazy } from '../../core/concurrency.ts';
import { findProgram } from '../../sys/process.ts';
import type { System } from '../../sys/system.ts';
import type { ContainerOptions, Step } from './types.ts';

/** How `buildah run` is started, up to its other flags. */
export interface Launch {
  readonly command: readonly string[];
  readonly env?: Environment;
}

export type Isolation = (step: Step, options: ContainerOptions) => Promise<Launch>;

/** The ways to run a container, best first. A chroot is all that an unprivileged CI job can have. */
export async function isolationsFor(
  system: System,
  buildah: string,
  runtime: string | undefined,
): Promise<Isolation[]> {
  const { env } = system;
  const chroot = inChroot(system, buildah);
  if (env.BUILDAH_ISOLATION === 'chroot') return [chroot];
  // crun, which buildah prefers, refuses hosts with hybrid cgroups.
  const program = runtime ?? (env.BUILDAH_RUNTIME ? undefined : await findProgram(env, 'runc'));
  const withRuntime: Isolation = async (_, { network }) => ({
    command: [
      buildah,
      'run',
      // A private network with a way out needs plugins that few hosts without a daemon have.
      `--network=${network === 'none' ? 'none' : 'host'}`,
      ...(program ? [`--runtime=${program}`] : []),
    ],
  });
  return env.BUILDAH_ISOLATION || runtime ? [withRuntime] : [withRuntime, chroot];
}

function inChroot(system: System, buildah: string): Isolation {
  const offlinePrefix = lazy(() => findOfflinePrefix(system));
  return async (step, { network }) => ({
    command: [...(network === 'none' ? await offlinePrefix() : []), buildah, 'run', '--isolation=chroot'],
    // In a chroot, buildah looks for the command on its own PATH instead of the container's.
    env: { PATH: step.env.get('PATH') },
  });
}

/** A chroot shares the host's network, unless buildah itself is started without one. */
async function findOfflinePrefix(system: System): Promise<string[]> {
  const unshare = await findProgram(system.env, 'unshare');
  if (unshare && (await system.run(unshare, ['--net', 'true'], { mayFail: true })).exitCode === 0)
    return [unshare, '--net'];
  system.report.warn('buildah runs in a chroot here and cannot cut off the network: command tests can reach it');
  return [];
}
