import { allFinished } from '../../core/concurrency.ts';
import { findProgram } from '../../sys/process.ts';
import type { System } from '../../sys/system.ts';
import type { Discovery } from '../backend.ts';
import { buildxBackend } from './backend.ts';
import { createInstance } from './create.ts';
import { hasBridge, inspectInstance } from './instance.ts';

/** The builder that was named; else the current one, or one of our own where that cannot export. */
export async function discoverBuildx(
  system: System,
  name: string | undefined,
  insecure: readonly string[],
): Promise<Discovery> {
  if (!(await findProgram(system.env, 'docker'))) return { problem: 'docker is not installed' };
  const [found, bridged] = await allFinished([inspectInstance(system, name), hasBridge(system)]);
  if ('problem' in found) return found;
  if (found.canExport) return { backend: buildxBackend(found, { lacksBridge: found.driver === 'docker' && !bridged }) };

  const cannotExport = `the buildx builder "${found.name}" cannot export a cache without the containerd image store`;
  if (name) return { problem: cannotExport };
  const created = await createInstance(system, insecure);
  if ('problem' in created) return { problem: `${cannotExport}, and ${created.problem}` };
  return { backend: buildxBackend(created, { lacksBridge: false }) };
}
