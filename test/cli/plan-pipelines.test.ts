import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { goldseal } from '../support/cli.ts';
import { releasedRepo } from '../support/plan.ts';

const image = (name, from = 'scratch') => ({ [`images/${name}/Dockerfile`]: `FROM ${from}\n` });
const planIn = async ({ folder }, format, ...args) => {
  const { code, stdout, stderr } = await goldseal(['plan', '--format', format, ...args], { cwd: folder });
  expect(code, stderr).toBe(0);
  return parse(stdout);
};
const needsIn = (pipeline) =>
  Object.entries(pipeline).flatMap(([name, job]) => (job.script ? [[name, job.stage, job.needs]] : []));

describe('plan as a pipeline', () => {
  let repo;
  beforeAll(() => {
    repo = releasedRepo(['quiet-v1.0.0'], {
      ...image('base'),
      ...image('child', 'base'),
      ...image('quiet'),
      ...image('last'),
      'stacks/prod/main.tf': '',
      'goldseal.yaml': [
        'images: { child: { needs: [base] }, quiet: { needs: [child] }, last: { needs: [quiet] } }',
        'stacks: { prod: }\n',
      ].join('\n'),
    });
    const changes = ['images/base', 'images/child', 'images/last', 'stacks/prod'].map((path) => [`${path}/x`, 'x']);
    repo.commit('feat: all but one', Object.fromEntries(changes));
  });

  it('orders the jobs, also through a unit that has none, and leaves stacks out', async () => {
    expect(needsIn(await planIn(repo, 'gitlab'))).toEqual([
      ['goldseal-release-base', 'level-1', []],
      ['goldseal-release-child', 'level-2', ['goldseal-release-base']],
      ['goldseal-release-last', 'level-3', ['goldseal-release-child']],
    ]);
  });

  it("gives a named unit's parent a job, and --bump only to the named", async () => {
    expect(await planIn(repo, 'github', 'child', '--bump', 'patch')).toEqual([
      { include: [{ unit: 'base', version: '1.0.0', args: 'release base' }] },
      { include: [{ unit: 'child', version: '1.0.0', args: 'release child --bump patch' }] },
    ]);
  });

  it('has one job that signs nothing, and no matrix, where nothing is due', async () => {
    const pipeline = await planIn(repo, 'gitlab', 'quiet');
    expect(Object.keys(pipeline)).toEqual(['goldseal-nothing-to-release']);
    expect(JSON.stringify(pipeline)).not.toContain('id_tokens');
    expect(await planIn(repo, 'github', 'quiet')).toEqual([]);
  });

  it("falls back on stages past GitLab's 50 needs", async () => {
    const names = Array.from({ length: 51 }, (_, index) => `i${index}`);
    const files = Object.assign(
      { 'goldseal.yaml': `images: { top: { needs: [${names}] } }\n` },
      ...[...names, 'top'].map((it) => image(it)),
    );
    const pipeline = await planIn(releasedRepo([], files), 'gitlab', '--bump', 'patch');
    expect(needsIn(pipeline).at(-1)).toEqual(['goldseal-release-top', 'level-2', undefined]);
  });
});
