import { explain, type GoldsealError } from '../../core/errors.ts';
import type { System } from '../../sys/system.ts';
import type { Release } from '../../version/release.ts';
import type { UnitPlan } from '../plan/types.ts';
import { announce, lacksAnnouncement } from './announce.ts';
import type { Job } from './release-unit.ts';

export interface Repair {
  /** The highest release that was unfinished, and now is finished. */
  readonly repaired: Release | undefined;
  /** The last release cannot be finished, so a patch must take its place. */
  readonly lastIsBurned: boolean;
  /** Repair never blocks: what it could not do is reported at the end. */
  readonly problem: GoldsealError | undefined;
}

// Every run repairs before it releases, so only runs that overlapped can leave more than one release unfinished.
const RECENT = 3;

/** Step 2: finishes steps 8 and 9 of the unit's recent releases. */
export async function repair(system: System, { origin, releaser, planned }: Job): Promise<Repair> {
  const { last, releases } = planned.unitPlan;
  const recent = recentReleases(planned.unitPlan);
  const problems: GoldsealError[] = [];
  const keepProblem = (error: unknown) => void problems.push(explain(error));

  const states = await Promise.all(recent.map((release) => finish(release).catch(keepProblem)));
  const sound = recent.filter((_, index) => states[index] === 'whole' || states[index] === 'repaired');
  const moved = await releaser.settleFloatingTags?.(system, sound, releases).catch(keepProblem);
  return {
    repaired: recent[states.indexOf('repaired')] ?? (moved ? sound[0] : undefined),
    lastIsBurned: recent.some(({ tag }, index) => tag === last?.tag && states[index] === 'burned'),
    problem: problems[0],
  };

  async function finish(release: Release) {
    const condition = await releaser.repair(system, release);
    if (condition.state === 'burned') {
      system.report.warn(`version ${release.version} cannot be used: ${condition.why}`, release.tag);
      return condition.state;
    }
    // The forge being away must not keep the floating tags from being settled.
    const announced = await announceIfMissing(release).catch(keepProblem);
    if (condition.state === 'whole' && !announced) return 'whole';
    system.report.note(`finished ${release.version}, which an earlier run had left unfinished`);
    return 'repaired';
  }

  async function announceIfMissing(release: Release): Promise<boolean> {
    const isMissing = await lacksAnnouncement(origin, release);
    if (isMissing) await announce(system, origin, planned, release, releaser);
    return isMissing;
  }
}

/** The latest of ours by date, on any branch, and the one that this branch goes on from. Highest first. */
function recentReleases({ releases, last }: UnitPlan): Release[] {
  const ours = releases.filter(({ record }) => record);
  const latest = ours.toSorted((a, b) => b.date.getTime() - a.date.getTime()).slice(0, RECENT);
  return ours.filter((release) => latest.includes(release) || release.tag === last?.tag);
}
