import { readdirSync, readFileSync } from 'node:fs';

/**
 * Signals a process and all that it started.
 * A process group would be simpler, but would cut children off from the terminal and from CI's own kill.
 */
export function signalTree(pid: number, signal: NodeJS.Signals): void {
  const parents = parentsByPid();
  const tree = [pid];
  for (const member of tree) {
    for (const [child, parent] of parents) if (parent === member) tree.push(child);
  }
  for (const member of tree) attempt(() => process.kill(member, signal));
}

/** Empty where there is no /proc: only the child itself is reached there. */
function parentsByPid(): Map<number, number> {
  const parents = new Map<number, number>();
  for (const entry of attempt(() => readdirSync('/proc')) ?? []) {
    const stat = /^\d+$/.test(entry) ? attempt(() => readFileSync(`/proc/${entry}/stat`, 'latin1')) : undefined;
    if (stat) parents.set(Number(entry), Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2]));
  }
  return parents;
}

/** A process may end between any two of our looks at it. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
