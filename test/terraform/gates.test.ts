import { expect, it } from 'vitest';
import { chooseGates, runGates } from '../../src/terraform/gates.ts';
import { tempFolder } from '../support/files.ts';
import { testSystem } from '../support/system.ts';

it('does not let Terraform pass tests that only OpenTofu reads', async () => {
  const root = tempFolder({ 'tests/a.tofutest.hcl': '' });
  const choose = (name) => chooseGates(testSystem(), { root, path: '.', tool: { name } }, ['test']);
  expect(await choose('tofu')).toEqual(['test']);
  await expect(choose('terraform')).rejects.toMatchObject({ code: 'GATE_MISSING' });
});

it('gives a scanner nothing to sign with', async () => {
  const tokens = { SIGSTORE_ID_TOKEN: 'from GitLab', ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'from GitHub' };
  const seen = [];
  const run = async (program, _, { env }) => {
    seen.push([program, Object.keys(tokens).filter((name) => !(name in env) || env[name] !== undefined)]);
    return { exitCode: 0 };
  };
  await runGates({ ...testSystem(tokens), run }, { root: tempFolder(), path: '.' }, ['tflint'], async () => {});
  expect(seen).toEqual([['tflint', []]]);
});
