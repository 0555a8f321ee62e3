import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { goldseal } from './cli.ts';
import { createRepo } from './git.ts';
import { toolEnv } from './tools.ts';

/** Resources that need no provider, by name, each with its input. */
export function dataResources(inputs) {
  const block = ([name, input]) => `resource "terraform_data" "${name}" {\n  input = ${JSON.stringify(input)}\n}\n`;
  return Object.entries(inputs).map(block).join('');
}

/** A pushed repository with the stack `prod` in `live/`, whose state is the local file. `env` lets it sign. */
export function stackRepo(env, { settings = {}, stacks = {}, files = {} } = {}) {
  const repo = createRepo();
  const config = (changed) =>
    JSON.stringify({ stacks: { prod: { path: 'live', gates: [], ...settings, ...changed }, ...stacks } });
  const change = (message, changed) => {
    repo.commit(message, changed);
    repo.push();
  };
  change('feat: start', {
    '.gitignore': '*.tfstate*\n',
    'goldseal.yaml': config(),
    'live/main.tf': dataResources({ a: 1 }),
    ...files,
  });
  const run = async (args, more) => {
    const result = await goldseal(['infra', ...args, '--json'], {
      cwd: repo.folder,
      env: { ...toolEnv(), ...env, ...more },
    });
    return { exit: result.code, log: result.stderr, ...result.json() };
  };
  const stateFile = join(repo.folder, 'live/terraform.tfstate');
  return {
    ...repo,
    config,
    change,
    stateFile,
    planFile: join(repo.folder, '.goldseal/prod.plan.json'),
    plan: (more, stack = 'prod', ...flags) => run(['plan', stack, ...flags], more),
    apply: (more, stack = 'prod', ...flags) => run(['apply', stack, ...flags], more),
    tags: () => repo.origin.git('tag').split('\n').filter(Boolean),
    state: () => (existsSync(stateFile) ? readFileSync(stateFile, 'utf8') : undefined),
  };
}

export const failure = (exit, code) => ({ exit, error: { code } });
