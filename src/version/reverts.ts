import { lazy } from '../core/concurrency.ts';
import { type Commit, isMerge, shortHash } from './commit.ts';

/**
 * A commit and its revert within one release cancel out. `commits` are newest first, so a revert that is itself
 * reverted is out of play by its turn, and what it took back counts again. `history` also has other units' commits.
 */
export function cancelReverts(commits: readonly Commit[], history = commits): readonly Commit[] {
  const reverts = commits.filter(({ message }) => message.reverts.length > 0);
  if (reverts.length === 0) return commits;
  const find = finderIn(commits);
  const reasons = new Map<Commit, string>();
  for (const revert of reverts) {
    if (reasons.has(revert)) continue;
    const targets = revert.message.reverts.map(find);
    const undone = targets.flatMap((target) => (target ? [target, ...broughtBy(target, history)] : []));
    for (const commit of undone) reasons.set(commit, `reverted by ${shortHash(revert.hash)}`);
    // One that also takes back something released, or that has a type of its own, still has to ship.
    if (targets.every(Boolean) && revert.message.type === 'revert')
      reasons.set(revert, 'reverts what was never released');
  }
  return commits.map((commit) => {
    const reason = reasons.get(commit);
    return reason ? { ...commit, bump: undefined, reason, nearMiss: undefined, isCancelled: true } : commit;
  });
}

/** The commits that a merge brought to its first parent. */
function broughtBy(commit: Commit, history: readonly Commit[]): Commit[] {
  if (!isMerge(commit)) return [];
  const [mainLine, side] = [new Set(commit.parents.slice(0, 1)), new Set(commit.parents.slice(1))];
  const brought: Commit[] = [];
  for (const older of history.slice(history.indexOf(commit) + 1)) {
    if (side.size === 0) break;
    const isOnSide = side.delete(older.hash);
    const line = mainLine.has(older.hash) ? mainLine : isOnSide ? side : undefined;
    for (const parent of older.parents) line?.add(parent);
    if (line === side) brought.push(older);
  }
  return brought;
}

/** Finds a commit by its hash, or by the `(#12)` that GitHub ends a squashed pull request's subject with. */
function finderIn(commits: readonly Commit[]): (name: string) => Commit | undefined {
  const byShortHash = lazy(() => indexBy(commits, ({ hash }) => shortHash(hash)));
  const byRequest = lazy(() => indexBy(commits, ({ subject }) => /\((#\d+)\)$/.exec(subject)?.[1] ?? ''));
  return (name) => {
    if (name.startsWith('#')) return byRequest().get(name)?.[0];
    const candidates = byShortHash().get(shortHash(name));
    return candidates?.find(({ hash }) => hash.startsWith(name));
  };
}

function indexBy(commits: readonly Commit[], keyOf: (commit: Commit) => string): Map<string, Commit[]> {
  const index = new Map<string, Commit[]>();
  for (const commit of commits) {
    const group = index.get(keyOf(commit));
    if (group) group.push(commit);
    else index.set(keyOf(commit), [commit]);
  }
  return index;
}
