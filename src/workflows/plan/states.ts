import type { Unit } from '../../config/units.ts';
import type { Graph } from '../../git/graph.ts';
import { continuesFrom, isInRange } from '../../version/channel.ts';
import type { Commit } from '../../version/commit.ts';
import { createOwnership } from '../../version/ownership.ts';
import { isPrerelease, type Release } from '../../version/release.ts';
import { cancelReverts } from '../../version/reverts.ts';
import type { Releases } from './releases.ts';
import type { Planner, Target, UnitState } from './types.ts';

/** One reading of the history serves all units. With `targetTip`, the releases that a merge would bring in count too. */
export async function readStates(
  { git: { head }, settings, history }: Planner,
  { byUnit, graph }: Releases,
  { channel }: Target,
  targetTip: string | undefined,
): Promise<{ states: UnitState[]; unreleased: readonly Commit[] }> {
  const mergeTip = targetTip && !graph.reaches(targetTip, head) ? targetTip : undefined;
  const isBehindUs = ({ reachable, commit }: Release) => reachable || (mergeTip && graph.reaches(mergeTip, commit));
  const series = [...byUnit].map(([unit, releases]) => {
    const usable = releases.filter(({ version }) => continuesFrom(channel, version));
    const earlier = usable.filter(isBehindUs);
    const later = usable.filter(
      (it) => !it.reachable && isInRange(channel, it.version) && graph.follows(it.commit, head),
    );
    const lastStable = earlier.find(({ version }) => !isPrerelease(version));
    return {
      unit,
      tagFormat: settings.tagFormatOf(unit),
      releases,
      last: earlier[0],
      lastStable,
      supersededBy: later[0],
    };
  });
  const bases = new Map(series.map(({ unit, last }) => [unit, last?.commit]));
  const unreleased = await history.since([...bases.values()], head);
  const commits = commitsByUnit(unreleased, bases, graph);
  return { states: series.map((it) => ({ ...it, commits: commits.get(it.unit) ?? [] })), unreleased };
}

/** Gives each unit those of `commits` that touch it and that its base lacks. */
export function commitsByUnit(commits: readonly Commit[], bases: ReadonlyMap<Unit, string | undefined>, graph: Graph) {
  const lists = new Map([...bases.keys()].map((unit): [Unit, Commit[]] => [unit, []]));
  const ownersOf = createOwnership([...bases.keys()]);
  for (const commit of commits) {
    for (const unit of ownersOf(commit)) {
      const base = bases.get(unit);
      if (base === undefined || !graph.reaches(base, commit.hash)) lists.get(unit)?.push(commit);
    }
  }
  // A merge shows all that it brought in. On its own, it brought this unit only what was already released.
  const hasOwnChange = (list: readonly Commit[]) => list.some(({ isMerge, files }) => !isMerge || files.length === 0);
  return new Map([...lists].map(([unit, list]) => [unit, hasOwnChange(list) ? cancelReverts(list) : []]));
}
