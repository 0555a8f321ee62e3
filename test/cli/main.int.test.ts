import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { goldseal } from '../support/cli.ts';

it('prints its version', async () => {
  expect(await goldseal(['--version'])).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
});

it.each(readdirSync('src/cli/commands').map((file) => file.replace('.ts', '')))(
  'explains %s with examples',
  async (name) => {
    const { code, stdout } = await goldseal([name, '--help']);
    expect(code).toBe(0);
    expect(stdout).toMatch(new RegExp(`Examples:\n.*goldseal ${name}`));
  },
);

it('exits 2 on wrong usage, with a suggestion and a JSON error', async () => {
  const result = await goldseal(['relese', '--json']);
  expect(result.code).toBe(2);
  expect(result.stderr).toContain('Did you mean release?');
  expect(result.json().error.code).toBe('USAGE');
});

it('colours a CI log unless NO_COLOR is set', async () => {
  expect((await goldseal(['nope'], { env: { GITLAB_CI: 'true' } })).stderr).toContain('\x1b[31m');
  expect((await goldseal(['nope'], { env: { GITLAB_CI: 'true', NO_COLOR: '1' } })).stderr).not.toContain('\x1b');
});
