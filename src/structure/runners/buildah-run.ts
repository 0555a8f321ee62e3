import { lazy } from '../../core/concurrency.ts';
import { codeOf } from '../../core/errors.ts';
import { withTempFolder } from '../../sys/files.ts';
import { findProgram, programFailed, type RunResult } from '../../sys/process.ts';
import type { System } from '../../sys/system.ts';
import { exited, notStarted, TOO_MUCH_OUTPUT, timedOut } from './output.ts';
import type { ContainerOptions, Execution, Step } from './types.ts';

export type RunIn = (system: System, container: string, step: Step, options: ContainerOptions) => Promise<Execution>;

// buildah writes its own messages into the command's stderr.
const EPILOGUE =
  /(?:subprocess exited (?:with status|on) .*\n)*[Ee]rror:? (?:while running runtime: )?exit status \d+\n$/;
const NOT_STARTED = /^(?:error running container: .*|process failed to start with error: )/;
const BAD_COMMAND =
  /exec: \\?".*?(?="\n|process exited|$)|fork\/exec .*?(?=process exited|$)|executable file .*|open executable.*/m;
const BUILDAH_FAILED = 125;

/** Uses an OCI runtime where one works, and else chroot, which is all that an unprivileged CI job can have. */
export async function openIsolation(host: System, named: string | undefined): Promise<RunIn> {
  const { env } = host;
  // crun, which buildah prefers, refuses hosts with hybrid cgroups.
  const runtime = named ?? (env.BUILDAH_RUNTIME ? undefined : await findProgram(env, 'runc'));
  const mayFallBack = !env.BUILDAH_ISOLATION && !named;
  let usesChroot = env.BUILDAH_ISOLATION === 'chroot';
  const offlinePrefix = lazy(() => findOfflinePrefix(host));

  const commandFor = async ({ network }: ContainerOptions, inChroot: boolean) => {
    if (inChroot) return [...(network === 'none' ? await offlinePrefix() : []), 'buildah', 'run', '--isolation=chroot'];
    // A private network with a way out needs plugins that few hosts without a daemon have.
    return [
      'buildah',
      'run',
      `--network=${network === 'none' ? 'none' : 'host'}`,
      ...(runtime ? [`--runtime=${runtime}`] : []),
    ];
  };

  return async function runIn(system, container, step, options) {
    const inChroot = usesChroot;
    await passHostVariables(system, container, step);
    const command = [
      ...(await commandFor(options, inChroot)),
      ...runFlags(step, options),
      container,
      '--',
      ...step.argv,
    ];
    const result = await attempt(system, command, options.timeoutMs);
    if ('end' in result) return result;
    const badCommand = NOT_STARTED.test(result.stderr) && BAD_COMMAND.exec(result.stderr)?.[0];
    if (badCommand) return notStarted(badCommand.replaceAll('\\"', '"'));
    if (!isOwnFailure(result)) return exited(result.exitCode, result.stdout, result.stderr.replace(EPILOGUE, ''));
    if (inChroot || !mayFallBack) throw programFailed('buildah run', result);
    usesChroot = true;
    return runIn(system, container, step, options);
  };
}

function isOwnFailure({ exitCode, stderr }: RunResult): boolean {
  if (exitCode === 0) return false;
  return (
    NOT_STARTED.test(stderr) ||
    /^error running subprocess: /.test(stderr) ||
    (exitCode === BUILDAH_FAILED && !EPILOGUE.test(stderr))
  );
}

async function attempt(
  system: System,
  [program = '', ...args]: string[],
  timeoutMs: number,
): Promise<RunResult | Execution> {
  try {
    // buildah leaves its bundle in TMPDIR when it is stopped.
    return await withTempFolder('run', (TMPDIR) =>
      system.run(program, args, { env: { TMPDIR }, timeoutMs, mayFail: true }),
    );
  } catch (error) {
    const code = codeOf(error);
    if (code !== 'PROGRAM_TIMEOUT' && code !== 'OUTPUT_TOO_LARGE') throw error;
    return {
      end: { problem: code === 'PROGRAM_TIMEOUT' ? timedOut(timeoutMs) : TOO_MUCH_OUTPUT },
      stdout: '',
      stderr: '',
    };
  }
}

function runFlags({ env, tty = false }: Step, { user, bindMounts = [] }: ContainerOptions): string[] {
  return [
    `--terminal=${tty}`,
    ...(user ? [`--user=${user}`] : []),
    ...bindMounts.map((mount) => `--volume=${mount}`),
    ...Array.from(env, ([name, value]) => `--env=${name}=${value}`),
  ];
}

/** Given only a name, `buildah config` takes the value from its environment, which keeps it out of argv. */
async function passHostVariables(system: System, container: string, { hostEnv }: Step): Promise<void> {
  if (!hostEnv?.size) return;
  const flags = Array.from(hostEnv.keys(), (name) => `--env=${name}`);
  await system.run('buildah', ['config', ...flags, container], { env: Object.fromEntries(hostEnv) });
}

/** A chroot shares the host's network, unless buildah itself is started without one. */
async function findOfflinePrefix(system: System): Promise<string[]> {
  const works = await system.run('unshare', ['--net', 'true']).then(
    () => true,
    () => false,
  );
  if (works) return ['unshare', '--net'];
  system.report.warn('buildah runs in a chroot here and cannot cut off the network: command tests can reach it');
  return [];
}
