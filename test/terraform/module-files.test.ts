import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openGit } from '../../src/git/git.ts';
import { readModuleFiles } from '../../src/terraform/module-files.ts';
import { writeFiles } from '../support/files.ts';
import { createRepo } from '../support/git.ts';
import { testSystem } from '../support/system.ts';

async function filesOf(folder, files, links = {}) {
  const repo = createRepo();
  writeFiles(repo.folder, files);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(repo.folder, path));
  const commit = repo.commit('feat: a');
  writeFiles(repo.folder, { 'net/main.tf': 'edited since' });
  const read = await readModuleFiles(await openGit(testSystem(), repo.folder), commit, folder);
  return read.map(({ path, executable, content }) => [path, executable, content.toString()]);
}

describe('readModuleFiles', () => {
  it('reads the commit, follows links, and leaves out states', async () => {
    const files = { 'net/main.tf': 'a\r\n', 'net/é x/run': '#!b', 'net/a.tfstate': '', 'network/x': '', 'v.tf': 'v' };
    expect(await filesOf('net', files, { 'net/versions.tf': '../v.tf' })).toEqual([
      ['main.tf', false, 'a\r\n'],
      ['versions.tf', false, 'v'],
      ['é x/run', true, '#!b'],
    ]);
  });

  it('reads a module at the root', async () => {
    expect(await filesOf('.', { 'main.tf': '' })).toEqual([['main.tf', false, '']]);
  });

  it.each([
    ['a link out of the repository', {}, { 'net/x': '../../outside' }],
    ['a link to a folder', {}, { 'net/x': '.' }],
    ['a file in Git LFS', { 'net/x': 'version https://git-lfs.github.com/spec/v1\n' }, {}],
  ])('refuses %s', async (_, files, links) => {
    const refusal = { code: 'MODULE_UNPACKABLE', where: 'net/x' };
    await expect(filesOf('net', { 'net/main.tf': '', 'net/y': '', ...files }, links)).rejects.toMatchObject(refusal);
  });
});
