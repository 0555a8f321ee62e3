import { type Commit, shortHash } from './commit.ts';

/**
 * A commit and its revert within one release cancel out. `commits` are newest first, so a revert that is itself
 * reverted is out of play by its turn, and what it took back counts again.
 */
export function cancelReverts(commits: readonly Commit[]): readonly Commit[] {
  const reverts = commits.filter(({ message }) => message.reverts.length > 0);
  if (reverts.length === 0) return commits;
  const find = finderIn(commits);
  const reasons = new Map<Commit, string>();
  for (const revert of reverts) {
    if (reasons.has(revert)) continue;
    const targets = revert.message.reverts.map(find).filter((target) => target !== undefined);
    for (const target of targets) reasons.set(target, `reverted by ${shortHash(revert.hash)}`);
    // One that also takes back something released still has to ship.
    if (targets.length === revert.message.reverts.length) reasons.set(revert, 'reverts what was never released');
  }
  return commits.map((commit) => {
    const reason = reasons.get(commit);
    return reason ? { ...commit, bump: undefined, reason, nearMiss: undefined, isCancelled: true } : commit;
  });
}

function finderIn(commits: readonly Commit[]): (abbreviation: string) => Commit | undefined {
  const byShortHash = new Map<string, Commit[]>();
  for (const commit of commits) {
    const key = shortHash(commit.hash);
    byShortHash.set(key, [...(byShortHash.get(key) ?? []), commit]);
  }
  return (abbreviation) => byShortHash.get(shortHash(abbreviation))?.find(({ hash }) => hash.startsWith(abbreviation));
}
