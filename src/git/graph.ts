import { memoize } from '../core/concurrency.ts';
import { BUFFERED, type Git } from './git.ts';

/** Who descends from whom. One walk of the history answers every unit's questions, exactly and whatever the clocks said. */
export interface Graph {
  has(commit: string): boolean;
  /** Whether `commit` is `tip` or one of its ancestors. */
  reaches(tip: string, commit: string): boolean;
  /** Whether `commit` is a descendant of `base`, and not `base` itself. */
  follows(commit: string, base: string): boolean;
  /** What `git log BASE..TIP` lists for any of the bases, newest first. */
  between(bases: readonly string[], tip: string): string[];
}

interface Node {
  readonly hash: string;
  readonly index: number;
  readonly parents: Node[];
}

export async function readGraph(git: Git, tips: readonly string[]): Promise<Graph> {
  const nodes = tips.length > 0 ? await readNodes(git, tips) : new Map<string, Node>();
  const order = [...nodes.values()].reverse();
  const isMarked = (marks: Uint8Array, hash: string) => marks[nodes.get(hash)?.index ?? -1] === 1;
  const ancestors = memoize((tip: string) => markAncestors(nodes.get(tip), nodes.size));
  const descendants = memoize((base: string) => {
    const marks = new Uint8Array(nodes.size);
    for (const { index, parents } of nodes.values()) {
      if (parents.some((parent) => parent.hash === base || marks[parent.index])) marks[index] = 1;
    }
    return marks;
  });
  return {
    has: (commit) => nodes.has(commit),
    reaches: (tip, commit) => isMarked(ancestors(tip), commit),
    follows: (commit, base) => isMarked(descendants(base), commit),
    between(bases, tip) {
      const [released, included] = [[...new Set(bases)].map(ancestors), ancestors(tip)];
      const isListed = ({ index }: Node) => included[index] && released.some((marks) => !marks[index]);
      return order.filter(isListed).map(({ hash }) => hash);
    },
  };
}

/** Oldest first, so that a commit's parents are known by the time that it is read. */
async function readNodes(git: Git, tips: readonly string[]): Promise<Map<string, Node>> {
  const nodes = new Map<string, Node>();
  let partial = '';
  await git.run(['rev-list', '--parents', '--date-order', '--reverse', '--stdin'], {
    input: `${[...new Set(tips)].join('\n')}\n`,
    env: BUFFERED,
    onStdout(chunk) {
      const lines = (partial + chunk.toString('latin1')).split('\n');
      partial = lines.pop() ?? '';
      for (const line of lines) {
        const [hash = '', ...parents] = line.split(' ');
        nodes.set(hash, { hash, index: nodes.size, parents: parents.flatMap((parent) => nodes.get(parent) ?? []) });
      }
    },
  });
  return nodes;
}

function markAncestors(tip: Node | undefined, size: number): Uint8Array {
  const marks = new Uint8Array(size);
  const pending = [tip];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (marks[node.index]) continue;
    marks[node.index] = 1;
    pending.push(...node.parents);
  }
  return marks;
}
