import type { Environment } from '../../core/ci.ts';
import { allFinished } from '../../core/concurrency.ts';
import { isRecord, tryParseJson } from '../../core/data.ts';
import { lastLines } from '../../core/text.ts';
import { findProgram } from '../../sys/process.ts';
import type { System } from '../../sys/system.ts';
import type { Discovery } from '../backend.ts';
import { buildahBackend } from './backend.ts';

// The release that added --cache-from and --cache-to.
const OLDEST_MINOR = 27;

export async function discoverBuildah(system: System): Promise<Discovery> {
  if (!(await findProgram(system.env, 'buildah'))) return { problem: 'buildah is not installed' };
  const ask = (question: string) => system.run('buildah', [question], { mayFail: true, timeoutMs: 60_000 });
  const [about, info] = await allFinished([ask('--version'), ask('info')]);
  const [version, major, minor] = /(\d+)\.(\d+)\.\d+/.exec(about.stdout) ?? [];
  const facts = tryParseJson(info.stdout);
  if (!version || !isRecord(facts) || !isRecord(facts.host) || !isRecord(facts.store)) {
    return { problem: `buildah cannot be used: ${causeOf(info.stderr)}` };
  }
  const isAtLeast = (wanted: number) => Number(major) > 1 || Number(minor) >= wanted;
  if (!isAtLeast(OLDEST_MINOR)) {
    return { problem: `buildah ${version} has no registry cache, which came with 1.${OLDEST_MINOR}` };
  }
  const backend = buildahBackend({
    version,
    hasEarlyCache: !isAtLeast(29),
    hashesBindMounts: isAtLeast(39),
    containersFolder: `${facts.store.GraphRoot}/${facts.store.GraphDriverName}-containers`,
    env: await runtimeChoice(system.env, facts.host),
  });
  return { backend };
}

function causeOf(stderr: string): string {
  // This comes first, and is followed by errors that only result from it.
  return /unshare\(CLONE_NEWUSER\)/.test(stderr)
    ? 'it may not create a user namespace here; in a container, the seccomp and AppArmor profiles must allow that'
    : lastLines(stderr, 1);
}

/** crun refuses to run where cgroups v1 and v2 are both mounted. The user's own choice stands. */
async function runtimeChoice(env: Environment, host: Record<string, unknown>): Promise<Environment> {
  if (env.BUILDAH_RUNTIME || env.BUILDAH_ISOLATION || host.OCIRuntime !== 'crun' || host.CgroupVersion !== 'v1')
    return {};
  return (await findProgram(env, 'runc')) ? { BUILDAH_RUNTIME: 'runc' } : { BUILDAH_ISOLATION: 'chroot' };
}
