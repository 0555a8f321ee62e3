import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UnfinishedError } from '../../core/errors.ts';
import { lastLines } from '../../core/text.ts';
import { credentialsEnv, type GitCredentials, withoutCredentials } from '../../git/credentials.ts';
import { type Git, isAncestor, UNATTENDED } from '../../git/git.ts';
import { remoteFailed, runAgainstRemote } from '../../git/remote.ts';
import { programFailed } from '../../sys/process.ts';
import type { System } from '../../sys/system.ts';
import type { FileChange } from '../pin/workspace.ts';
import { BRANCH_PREFIX, type Branch, stampOf } from './branch.ts';

export interface Source {
  readonly url: string;
  /** By default, the remote's own default. */
  readonly branch?: string | undefined;
  readonly credentials: GitCredentials | undefined;
}

/** A shallow clone of a consumer: its target branch checked out, and the tips of its bump branches. */
export interface Clone {
  readonly root: string;
  readonly target: string;
  branches(): ReadonlyMap<string, Branch>;
  /** Asks the remote for the bump branches again. */
  refresh(): Promise<void>;
  /** Makes a commit on top of the target, and leaves the files as they were. */
  commit(files: readonly FileChange[], message: (tree: string) => string): Promise<string>;
  /** Sets a branch, or with no commit deletes it, unless somebody has moved it since we looked. */
  push(branch: string, commit: string | undefined): Promise<void>;
  /** Whether a commit is safe in the target's history, or under a ref that the forge keeps. */
  isKept(commit: string, keptRef: string | undefined): Promise<boolean>;
}

const BUMP_REFS = `+refs/heads/${BRANCH_PREFIX}*:refs/remotes/origin/${BRANCH_PREFIX}*`;
// Nothing in a consumer is run: no hook, and no filter that its .gitattributes picks from this machine's config.
const SETTINGS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];
const BYTES_AS_COMMITTED = '* -text -eol -filter -ident -working-tree-encoding\n';
const OUR_OWN_CLONE = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export async function cloneConsumer(system: System, folder: string, source: Source): Promise<Clone> {
  const git = gitAt(system, join(folder, 'clone'), source);
  await download(git, folder, source);
  const first = await fetchBranches(git);
  if (!first.target) {
    throw new UnfinishedError('CONSUMER_EMPTY', 'the repository has no such branch, or no commit on it', {
      where: git.remote?.url,
      hint: 'Name the branch to merge into in "branch".',
    });
  }
  let { branches } = first;
  return {
    root: git.root,
    target: first.target,
    branches: () => branches,
    async refresh() {
      ({ branches } = await fetchBranches(git));
    },
    commit: (files, message) => commit(git, files, message),
    push: (branch, to) => push(git, branch, branches.get(branch)?.commit, to),
    async isKept(commit, keptRef) {
      const kept = keptRef ? await ask(git, `read ${keptRef}`, ['ls-remote', 'origin', keptRef]) : '';
      if (kept.startsWith(commit)) return true;
      // As deep as git goes. Unlike --unshallow, it is no error where the clone is whole.
      await ask(git, 'fetch the history', [
        'fetch',
        '--quiet',
        '--depth=2147483647',
        'origin',
        `refs/heads/${first.target}`,
      ]);
      return isAncestor(git, commit, 'HEAD');
    },
  };
}

function gitAt(system: System, root: string, { url, credentials }: Source): Git {
  const { GIT_AUTHOR_NAME = 'goldseal', GIT_AUTHOR_EMAIL = 'goldseal@localhost' } = system.env;
  const { GIT_COMMITTER_NAME = GIT_AUTHOR_NAME, GIT_COMMITTER_EMAIL = GIT_AUTHOR_EMAIL } = system.env;
  const identity = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_COMMITTER_NAME, GIT_COMMITTER_EMAIL };
  const address = credentials ? withoutCredentials(url) : url;
  const env = {
    ...UNATTENDED,
    ...OUR_OWN_CLONE,
    ...identity,
    ...(credentials && credentialsEnv(system, address, credentials)),
  };
  const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
  const remote = { name: 'origin', url: withoutCredentials(url), configuredUrl: address, skipsTags: true };
  const run: Git['run'] = async (args, options = {}) => {
    const result = await system.run('git', [...settings, ...args], { cwd: root, env, ...options, mayFail: true });
    if (result.exitCode !== 0 && !options.mayFail) throw programFailed(`git ${args[0]}`, result);
    return result;
  };
  return { system, root, head: 'HEAD', branch: undefined, remote, run };
}

async function download(git: Git, folder: string, { branch }: Source): Promise<void> {
  const template = join(folder, 'template');
  await mkdir(join(template, 'info'), { recursive: true });
  await writeFile(join(template, 'info', 'attributes'), BYTES_AS_COMMITTED);
  const shape = ['--depth=1', '--no-local', '--no-tags', '--origin=origin', ...(branch ? [`--branch=${branch}`] : [])];
  const setup = [`--template=${template}`, `--config=remote.origin.fetch=${BUMP_REFS}`];
  const args = ['clone', '--quiet', ...shape, ...setup, '--', git.remote?.configuredUrl ?? '', git.root];
  await ask(git, 'clone the repository', args, folder);
}

async function ask(git: Git, action: string, args: readonly string[], cwd = git.root): Promise<string> {
  const result = await runAgainstRemote(git, args, { cwd });
  if (result.exitCode !== 0) throw remoteFailed(git, action, result);
  return result.stdout;
}

async function fetchBranches(git: Git): Promise<{ target: string | undefined; branches: Map<string, Branch> }> {
  await ask(git, 'fetch the bump branches', ['fetch', '--quiet', '--depth=1', '--prune', 'origin']);
  const format = '--format=%(refname) %(objectname) %(tree) %(contents)%00';
  const { stdout } = await git.run(['for-each-ref', format, 'refs/heads/', `refs/remotes/origin/${BRANCH_PREFIX}`]);
  const branches = new Map<string, Branch>();
  let target: string | undefined;
  for (const entry of stdout.split('\0\n')) {
    const [ref = '', commit = '', tree = ''] = entry.split(' ', 3);
    if (ref.startsWith('refs/heads/')) target = ref.slice('refs/heads/'.length);
    else if (ref) branches.set(ref.slice('refs/remotes/origin/'.length), { commit, stamp: stampOf(entry, tree) });
  }
  return { target, branches };
}

async function commit(git: Git, files: readonly FileChange[], message: (tree: string) => string) {
  try {
    for (const { path, content } of files) await writeFile(join(git.root, path), content);
    await git.run(['add', '--update']);
    const tree = (await git.run(['write-tree'])).stdout.trim();
    return (await git.run(['commit-tree', '-p', 'HEAD', tree], { input: message(tree) })).stdout.trim();
  } finally {
    await git.run(['reset', '--quiet', '--hard']);
  }
}

async function push(git: Git, branch: string, seen: string | undefined, to: string | undefined): Promise<void> {
  const where = git.remote?.url ?? '';
  git.system.guardWrite(where);
  const ref = `refs/heads/${branch}`;
  const lease = `--force-with-lease=${ref}:${seen ?? ''}`;
  const result = await runAgainstRemote(git, ['push', '--porcelain', lease, 'origin', `${to ?? ''}:${ref}`]);
  if (result.exitCode === 0) return;
  const rejection = /^!.*/m.exec(result.stdout)?.[0];
  if (!rejection) throw remoteFailed(git, `push ${branch}`, result);
  // The remote says the latter where the branch moves in the middle of our push.
  if (/stale info|cannot lock ref|reference already exists|incorrect old value/.test(rejection + result.stderr)) {
    throw new UnfinishedError('BRANCH_MOVED', `somebody else keeps pushing to ${branch}`, {
      where,
      hint: 'Run again.',
    });
  }
  throw new UnfinishedError('BRANCH_REFUSED', `the remote refused the branch ${branch}`, {
    where,
    details: lastLines(`${result.stderr}${rejection}`, 10),
    hint: `The token must be allowed to force-push to ${BRANCH_PREFIX}*. For rules on authors, set GIT_AUTHOR_EMAIL.`,
  });
}
