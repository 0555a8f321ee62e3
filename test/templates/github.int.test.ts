import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { existingRepo, GITHUB } from '../support/adoption.ts';
import { exec } from '../support/cli.ts';
import { tempFolder, writeFiles } from '../support/files.ts';
import { describeWith, tool, toolEnv } from '../support/tools.ts';

const IMAGE = { 'images/base/Dockerfile': 'FROM scratch\n' };
const TERRAFORM = { 'modules/net/main.tf': 'variable "x" {}\n', 'live/prod/main.tf': 'provider "aws" {}\n' };
const WORKFLOWS = '.github/workflows';

async function adopted(files, remote = GITHUB) {
  const repo = existingRepo(files, remote);
  await repo.init('--ci', 'github');
  return repo;
}

describeWith(['actionlint'], 'actionlint', () => {
  const lint = ({ folder }) => exec(tool('actionlint'), [], { cwd: folder, env: toolEnv() });

  it.each([
    ['images and Terraform', { ...IMAGE, ...TERRAFORM }],
    ['Terraform alone', TERRAFORM],
  ])('passes what init writes for %s', async (_name, files) => {
    expect(await lint(await adopted(files))).toMatchObject({ code: 0, stdout: '' });
  });

  it("passes every template, and holds them to the action's inputs", async () => {
    const repo = await adopted(IMAGE);
    const names = readdirSync('templates/github').filter((name) => name.endsWith('.yml'));
    const copies = names.map((name) => [`${WORKFLOWS}/${name}`, readFileSync(`templates/github/${name}`, 'utf8')]);
    writeFiles(repo.folder, Object.fromEntries(copies));
    expect(await lint(repo)).toMatchObject({ code: 0, stdout: '' });
    writeFiles(repo.folder, {
      [`${WORKFLOWS}/bump.yml`]: repo.read(`${WORKFLOWS}/bump.yml`).replace('token:', 'key:'),
    });
    expect((await lint(repo)).stdout).toContain('input "key" is not defined');
  });
});

describe("init's workflows", () => {
  it('give an ID token only to the jobs that sign, and rebuild only images', async () => {
    const repo = await adopted({ ...IMAGE, ...TERRAFORM });
    const workflows = readdirSync(join(repo.folder, WORKFLOWS)).map((name) => repo.yaml(`${WORKFLOWS}/${name}`));
    const signing = workflows.flatMap(({ jobs, permissions }) =>
      Object.keys(jobs).filter((name) => (jobs[name].permissions ?? permissions)['id-token']),
    );
    expect(signing).toEqual(['release', 'plan']);
    const release = repo.read(`${WORKFLOWS}/goldseal-release.yml`);
    expect(release).toContain("'--bump patch --no-cache base'");
    expect(release).toContain('setup-opentofu');
  });
});

describe('the action', () => {
  /** Starts it as a runner does: https://docs.github.com/en/actions/reference/workflows-and-actions/metadata-syntax */
  async function runAction(repo, folder, args) {
    const temp = tempFolder({ output: '' });
    const main = /main: (.*)/.exec(readFileSync(join(folder, 'action.yml'), 'utf8'))[1];
    const env = { INPUT_ARGS: args, RUNNER_TEMP: temp, GITHUB_OUTPUT: join(temp, 'output') };
    const result = await exec(process.execPath, [join(folder, main)], { cwd: repo.folder, env });
    return { ...result, output: /^stdout<<(.+)\n(.*)\n\1\n$/s.exec(readFileSync(env.GITHUB_OUTPUT, 'utf8'))[2] };
  }

  it("runs from init's copy, and from goldseal's own repository", async () => {
    const repo = await adopted(IMAGE, '');
    for (const folder of [join(repo.folder, '.github/actions/goldseal'), process.cwd()]) {
      const { code, output } = await runAction(repo, folder, ' plan  --format github ');
      expect([code, JSON.parse(output)[0].include[0].unit]).toEqual([0, 'base']);
    }
  });

  it('passes arguments as text, and the exit code on', async () => {
    const { code, stderr } = await runAction(existingRepo(IMAGE), process.cwd(), 'plan\n$(echo a); *');
    expect(code).toBe(2);
    expect(stderr).toContain('there is no unit "$(echo a); *"');
  });
});
