import type { Environment } from '../core/ci.ts';
import type { Git } from './git.ts';

export interface GitObject {
  readonly type: string;
  /** What follows the headers of a tag or a commit. */
  readonly message: string;
  /** When it was tagged or committed. */
  readonly date: Date;
}

interface BatchAnswer {
  readonly hash: string;
  readonly type: string;
  readonly content: Buffer;
}

/** Reads tags and commits by hash, in one process. Those that the clone lacks are left out. */
export async function readObjects(git: Git, hashes: readonly string[]): Promise<Map<string, GitObject>> {
  const objects = new Map<string, GitObject>();
  // A partial clone would fetch what it lacks one object at a time.
  for (const found of await readBatch(git, hashes, { GIT_NO_LAZY_FETCH: '1' })) {
    if (found) objects.set(found.hash, parseObject(found.type, found.content.toString()));
  }
  return objects;
}

/** One file as each of the commits has it, by commit, in one process. Those without it are left out. */
export async function readFileAt(git: Git, path: string, commits: readonly string[]): Promise<Map<string, Buffer>> {
  const names = commits.map((commit) => `${commit}:${path}`);
  const answers = await readBatch(git, names);
  const files = new Map<string, Buffer>();
  for (const [index, commit] of commits.entries()) {
    if (answers[index]?.type === 'blob') files.set(commit, answers[index].content);
  }
  return files;
}

async function readBatch(git: Git, names: readonly string[], env?: Environment) {
  if (names.length === 0) return [];
  const chunks: Buffer[] = [];
  await git.run(['cat-file', '--batch', '--buffer', '--follow-symlinks'], {
    input: `${names.join('\n')}\n`,
    env,
    onStdout: (chunk) => chunks.push(chunk),
  });
  return [...batchAnswers(Buffer.concat(chunks))];
}

/**
 * One answer for each name that `git cat-file --batch` was given; `undefined` where the name leads to no object.
 * https://git-scm.com/docs/git-cat-file#_batch_output
 */
export function* batchAnswers(output: Buffer): Generator<BatchAnswer | undefined, undefined> {
  for (let offset = 0; offset < output.length; ) {
    const start = output.indexOf('\n', offset) + 1;
    // With --follow-symlinks, a link that leads nowhere has a size and a content, but no hash.
    const [, hash, type = '', size] = /^(?:(\w+) )?(\w+) (\d+)\n$/.exec(output.toString('latin1', offset, start)) ?? [];
    offset = size === undefined ? start : start + Number(size) + 1;
    yield hash ? { hash, type, content: output.subarray(start, offset - 1) } : undefined;
  }
}

function parseObject(type: string, text: string): GitObject {
  const seconds = /^(?:tagger|committer) .* (\d+) \S+$/m.exec(text)?.[1];
  const blankLine = text.indexOf('\n\n');
  return { type, message: blankLine < 0 ? '' : text.slice(blankLine + 2), date: new Date(Number(seconds ?? 0) * 1000) };
}
