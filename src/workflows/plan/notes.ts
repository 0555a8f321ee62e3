import lt from 'semver/functions/lt.js';
import { type Changes, type NotesOptions, releaseNotes } from '../../version/notes.ts';
import { isPrerelease, prereleaseId, type Release } from '../../version/release.ts';
import { commitsByUnit } from './states.ts';
import type { Plan, UnitPlan } from './types.ts';

/** A release that has its tag, or is about to get it. */
type Subject = Pick<Release, 'version' | 'tag' | 'commit' | 'record'>;

export async function notesFor(
  plan: Plan,
  unitPlan: UnitPlan,
  release: Subject,
  options?: NotesOptions,
): Promise<string> {
  return releaseNotes(await changesOf(plan, unitPlan, release), options);
}

/** A stable release is compared with the stable one before it, so that it also tells what its prereleases brought. */
export async function changesOf({ planner }: Plan, { unit, releases }: UnitPlan, release: Subject): Promise<Changes> {
  const { history, settings } = planner;
  const graph = await history.graph(releases.length > 0 ? [release.commit] : []);
  const previous = releases.find(
    ({ version, commit }) =>
      graph.reaches(release.commit, commit) &&
      (!isPrerelease(version) || prereleaseId(version) === prereleaseId(release.version)) &&
      lt(version, release.version),
  );
  const all = await history.since([previous?.commit], release.commit);
  const commits = commitsByUnit(all, new Map([[unit, undefined]]), graph).get(unit) ?? [];
  return { release, previous, commits, sections: settings.sections };
}
