import type { Unit } from '../config/units.ts';
import { memoize } from '../core/concurrency.ts';
import { type Commit, isMerge } from './commit.ts';
import { isGlob, matchesGlob } from './glob.ts';
import { cancelReverts } from './reverts.ts';

/** A unit at the root has every commit, also one that changes no file. */
export function ownsEverything(unit: Unit): boolean {
  return pathsOf(unit).includes('.');
}

/** Gives each unit the commits that touch it, and that it has not released. */
export function commitsByUnit(
  commits: readonly Commit[],
  units: readonly Unit[],
  isReleased?: (unit: Unit, commit: Commit) => boolean,
): Map<Unit, readonly Commit[]> {
  const lists = new Map(units.map((unit): [Unit, Commit[]] => [unit, []]));
  const ownersOf = createOwnership(units);
  for (const commit of commits) {
    for (const unit of ownersOf(commit)) if (!isReleased?.(unit, commit)) lists.get(unit)?.push(commit);
  }
  // A merge shows all that it brought in. On its own, it brought a folder only what was already released.
  const hasChanged = (unit: Unit, list: Commit[]) => ownsEverything(unit) || !list.every(isMerge);
  return new Map([...lists].map(([unit, list]) => [unit, hasChanged(unit, list) ? cancelReverts(list, commits) : []]));
}

/** Each file is matched once, however many commits touch it. */
function createOwnership(units: readonly Unit[]): (commit: Commit) => readonly Unit[] {
  const atRoot = units.filter(ownsEverything);
  const others = units.filter((unit) => !ownsEverything(unit)).map((unit) => ({ unit, paths: pathsOf(unit) }));
  const ownersOf = memoize((file: string) =>
    others.filter(({ paths }) => paths.some((path) => covers(path, file))).map(({ unit }) => unit),
  );
  return ({ files }) => (files.length === 0 ? atRoot : [...new Set([...atRoot, ...files.flatMap(ownersOf)])]);
}

/** `path` is a file, a folder or a glob for either. */
export function covers(path: string, file: string): boolean {
  if (path === '.' || (file.startsWith(path) && (file.length === path.length || file[path.length] === '/')))
    return true;
  return isGlob(path) && (matchesGlob(path, file) || matchesGlob(`${path}/**`, file));
}

function pathsOf(unit: Unit): string[] {
  if (unit.kind !== 'image') return [unit.path, ...unit.paths];
  // A context around the unit's folder is shared with others, and says nothing about which files this one uses.
  return [unit.path, ...unit.paths, unit.dockerfile, ...(covers(unit.context, unit.path) ? [] : [unit.context])];
}
