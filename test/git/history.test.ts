import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openGit, remoteAt, uncommittedChanges } from '../../src/git/git.ts';
import { readGraph } from '../../src/git/graph.ts';
import { readLog } from '../../src/git/log.ts';
import { cleanEnv } from '../support/env.ts';
import { tempFolder, writeFiles } from '../support/files.ts';
import { createRepo } from '../support/git.ts';
import { testSystem } from '../support/system.ts';

it('reads messages and files, whatever the clone is set to show', async () => {
  const repo = createRepo();
  const longBody = 'é'.repeat(50_000);
  repo.commit(`feat: root\n\n${longBody}`, { 'a/naïve file': 'some text' });
  repo.git('checkout', '-qb', 'side');
  repo.git('mv', 'a', 'b');
  repo.commit('refactor: move');
  repo.git('checkout', '-q', 'main');
  repo.git('commit', '--allow-empty', '--allow-empty-message', '--message', '');
  repo.git('merge', '--no-ff', '--message', 'fix: merge', 'side');
  for (const setting of ['log.showRoot=false', 'diff.renames=copies', 'color.ui=always', 'log.decorate=full']) {
    repo.git('config', ...setting.split('='));
  }
  const git = await openGit(testSystem(), repo.folder);
  const commits = {};
  await readLog(git, { commits: { tip: git.head }, withFiles: true }, (commit) => {
    commits[commit.subject] = commit;
  });
  expect(commits).toMatchObject({
    'feat: root': { parents: [], files: ['a/naïve file'], body: `\n${longBody}\n` },
    'refactor: move': { files: ['a/naïve file', 'b/naïve file'] },
    '': { files: [] },
    'fix: merge': {
      hash: git.head,
      parents: [commits[''].hash, commits['refactor: move'].hash],
      files: ['a/naïve file', 'b/naïve file'],
    },
  });
});

it('answers as git does about any tips of a tangled history', async () => {
  const repo = createRepo();
  const picks = fc.sample(fc.array(fc.nat(5), { minLength: 1, maxLength: 2 }), 40);
  const stream = picks.map((steps, index) => {
    // The second commit starts a history of its own.
    const parents = index < 2 ? [] : [...new Set(steps.map((step) => Math.max(1, index - step)))];
    const links = parents.map((mark, at) => `${at === 0 ? 'from' : 'merge'} :${mark}\n`).join('');
    return `commit refs/heads/c${index}\nmark :${index + 1}\ncommitter T <t@example.com> ${1e9 + index} +0000\ndata 0\n${links}\n`;
  });
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.folder, env: cleanEnv(), input: stream.join('') });
  repo.git('symbolic-ref', 'HEAD', 'refs/heads/c0');
  const hashes = repo.git('rev-parse', ...picks.map((_, index) => `c${index}`)).split('\n');
  const git = await openGit(testSystem(), repo.folder);
  const hash = fc.constantFrom(...hashes);
  const agreesWithGit = fc.asyncProperty(hash, hash, hash, async (base, tip, other) => {
    const graph = await readGraph(git, [...new Set([base, tip, other])]);
    const listed = repo.git('rev-list', `${base}..${tip}`).split('\n').filter(Boolean);
    expect(graph.between([base], tip)).toEqual(listed);
    expect(graph.reaches(base, tip)).toBe(listed.length === 0);
  });
  await fc.assert(agreesWithGit, { numRuns: 40 });
});

it('lists changed and new files', async () => {
  const repo = createRepo();
  repo.commit('feat: x', { 'a b': '1', '.gitignore': 'ignored' });
  writeFiles(repo.folder, { 'a b': '2', 'new/é': '', ignored: '' });
  expect(await uncommittedChanges(await openGit(testSystem(), repo.folder))).toEqual([
    { path: 'a b', isUntracked: false },
    { path: 'new/é', isUntracked: true },
  ]);
});

it('says so where there is no repository, or no commit', async () => {
  await expect(openGit(testSystem(), tempFolder())).rejects.toMatchObject({ code: 'NOT_A_REPOSITORY' });
  await expect(openGit(testSystem(), createRepo().folder)).rejects.toMatchObject({ code: 'NO_COMMITS' });
});

it('finds the remote without a commit and in a worktree, and none outside a repository', async () => {
  const repo = createRepo();
  const urlAt = async (folder) => (await remoteAt(testSystem(), folder))?.url;
  expect(await urlAt(repo.folder)).toBe(repo.origin.folder);
  repo.commit('feat: x');
  const worktree = tempFolder();
  repo.git('worktree', 'add', '--detach', worktree);
  expect([await urlAt(worktree), await urlAt(tempFolder())]).toEqual([repo.origin.folder, undefined]);
});
