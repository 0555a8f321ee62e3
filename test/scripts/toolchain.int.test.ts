import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { toolEnv } from '../../scripts/toolchain/index.js';
import { projectDir } from '../../scripts/toolchain/project.js';
import { exec } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';

// Stands in for `micromamba create --yes --quiet --prefix PREFIX`.
const MICROMAMBA = '#!/bin/sh\nexport PATH=/usr/bin:/bin\nsleep 0.3\nmkdir -p "$5/bin"\ntouch "$5/bin/crane"\n';

function install(programs, cache = tempFolder()) {
  const env = { PATH: tempFolder(programs), XDG_CACHE_HOME: cache };
  return exec(process.execPath, [join(projectDir, 'scripts/tools.js'), 'crane'], { env });
}

afterEach(() => vi.unstubAllEnvs());

it('installs a tool once, saying so, when two processes ask for it', async () => {
  const cache = tempFolder();
  const results = await Promise.all([1, 2].map(() => install({ micromamba: MICROMAMBA }, cache)));
  expect(results.map(({ code }) => code)).toEqual([0, 0]);
  expect(results.filter(({ stderr }) => stderr.includes('installing crane'))).toHaveLength(1);
  expect(await install({}, cache)).toMatchObject({ code: 0, stderr: '' });
});

it('starts again after an install that failed or was killed', async () => {
  const cache = tempFolder();
  expect((await install({ micromamba: `${MICROMAMBA}exit 1\n` }, cache)).code).toBe(1);
  symlinkSync(String(spawnSync('true').pid), join(cache, 'goldseal-dev/install.lock'));
  const again = await install({ micromamba: MICROMAMBA }, cache);
  expect(again).toMatchObject({ code: 0, stderr: expect.stringContaining('installing crane') });
});

it('names the one thing to install where micromamba is missing', async () => {
  expect(await install({})).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('For crane: install micromamba'),
  });
});

it('keeps CI variables and credentials from the tools', () => {
  const names = ['CI', 'CI_JOB_TOKEN', 'GITHUB_ACTIONS', 'VAULT_TOKEN', 'GIT_DIR'];
  for (const name of names) vi.stubEnv(name, 'set');
  expect(Object.keys(toolEnv()).filter((name) => names.includes(name))).toEqual([]);
});
