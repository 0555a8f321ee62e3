import { StringDecoder } from 'node:string_decoder';
import { memoize } from '../core/concurrency.ts';
import type { Git } from './git.ts';

/** Who descends from whom. One walk of the history answers every unit's questions, exactly and whatever the clocks said. */
export interface Graph {
  has(commit: string): boolean;
  /** Whether `commit` is `tip` or one of its ancestors. */
  reaches(tip: string, commit: string): boolean;
  /** Whether `commit` is a descendant of `base`, and not `base` itself. */
  follows(commit: string, base: string): boolean;
  /** What `git log BASE..TIP` lists, newest first. */
  between(base: string | undefined, tip: string): string[];
}

interface Node {
  readonly hash: string;
  readonly index: number;
  readonly parents: Node[];
}

export async function readGraph(git: Git, tips: Iterable<string>): Promise<Graph> {
  const nodes = await readNodes(git, tips);
  const order = [...nodes.values()].reverse();
  const isMarked = (marks: Uint8Array, hash: string) => marks[nodes.get(hash)?.index ?? -1] === 1;
  const ancestors = memoize((tip: string | undefined) => markAncestors(nodes.get(tip ?? ''), nodes.size));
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
    between(base, tip) {
      const [excluded, included] = [ancestors(base), ancestors(tip)];
      return order.filter(({ index }) => included[index] && !excluded[index]).map(({ hash }) => hash);
    },
  };
}

/** Oldest first, so that a commit's parents are known by the time that it is read. */
async function readNodes(git: Git, tips: Iterable<string>): Promise<Map<string, Node>> {
  const nodes = new Map<string, Node>();
  const decoder = new StringDecoder('latin1');
  let partial = '';
  await git.run(['rev-list', '--parents', '--date-order', '--reverse', '--stdin'], {
    input: `${[...new Set(tips)].join('\n')}\n`,
    onStdout(chunk) {
      const lines = (partial + decoder.write(chunk)).split('\n');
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
