import type { Project } from '../../config/project.ts';
import { explain } from '../../core/errors.ts';
import { inStep, type System } from '../../sys/system.ts';
import type { UnitResult } from '../release/result.ts';
import type { BumpReport } from './bump.ts';

/** The end of a release. Units that did not change are bumped too, so that a rerun finishes what a crash left. */
export async function bumpAfter(
  system: System,
  project: Project,
  results: readonly UnitResult[],
): Promise<BumpReport | undefined> {
  const units = results
    .filter(({ status, unit }) => status !== 'failed' && (unit.kind === 'image' || unit.kind === 'module'))
    .map(({ unit }) => unit.name);
  if (project.config.consumers.length === 0 || units.length === 0) return undefined;
  const { bumpConsumers } = await import('./bump.ts');
  try {
    return await inStep(system, 'bump', (inner) => bumpConsumers(inner, project, { units }));
  } catch (error) {
    // The versions are out, and the caller must still be able to say so.
    system.signal.throwIfAborted();
    return { results: [{ consumer: 'all', status: 'failed', error: explain(error) }], refused: [] };
  }
}
