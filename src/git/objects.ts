import type { Git } from './git.ts';

export interface GitObject {
  readonly type: string;
  /** What follows the headers of a tag or a commit. */
  readonly message: string;
  /** When it was tagged or committed. */
  readonly date: Date;
}

/** Reads tags and commits by hash, in one process. Those that the clone lacks are left out. */
export async function readObjects(git: Git, hashes: readonly string[]): Promise<Map<string, GitObject>> {
  const objects = new Map<string, GitObject>();
  if (hashes.length === 0) return objects;
  const chunks: Buffer[] = [];
  await git.run(['cat-file', '--batch', '--buffer'], {
    input: `${hashes.join('\n')}\n`,
    // A partial clone would fetch what it lacks one object at a time.
    env: { GIT_NO_LAZY_FETCH: '1' },
    onStdout: (chunk) => chunks.push(chunk),
  });
  // https://git-scm.com/docs/git-cat-file#_batch_output
  const output = Buffer.concat(chunks);
  for (let offset = 0; offset < output.length; ) {
    const start = output.indexOf('\n', offset) + 1;
    const [hash = '', type = '', size] = output.toString('latin1', offset, start - 1).split(' ');
    offset = size === undefined ? start : start + Number(size) + 1;
    if (size !== undefined) objects.set(hash, parseObject(type, output.toString('utf8', start, offset - 1)));
  }
  return objects;
}

function parseObject(type: string, text: string): GitObject {
  const seconds = /^(?:tagger|committer) .* (\d+) \S+$/m.exec(text)?.[1];
  const blankLine = text.indexOf('\n\n');
  return { type, message: blankLine < 0 ? '' : text.slice(blankLine + 2), date: new Date(Number(seconds ?? 0) * 1000) };
}
