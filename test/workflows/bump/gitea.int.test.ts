import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { goldseal } from '../../support/cli.ts';
import { startGitea } from '../../support/gitea.ts';
import { changeTo, plainImage, useReleaseWorld } from '../../support/release-world.ts';
import { describeWith } from '../../support/tools.ts';
import { livesThroughBumps } from './life-cycle.ts';
import { pipeline, summarized } from './platform.ts';

const CONSUMERS = {
  '.gitlab-ci.yml': pipeline,
  Dockerfile: (image) => `ARG BASE=${image}\r\nFROM \${BASE}\r\n`,
  '.gitea/workflows/ci.yml': (image) => `on: push\njobs:\n  plan:\n    container: "${image}"\n    steps: [{run: ls}]\n`,
};

describeWith(['gitea', 'docker', 'docker-registry'], 'goldseal bump on a real Gitea', () => {
  const context = livesThroughBumps(startGitea);
  const world = useReleaseWorld();

  it('opens merge requests in three consumers on a release, and updates them on the next', async () => {
    const { forge } = context();
    const producer = await forge.createRepo('images');
    const project = world.project(plainImage('runner'), { repo: await producer.clone() });
    const release = async () => {
      await project.push();
      return (await project.release([], { env: forge.env })).runner.reference;
    };
    const first = await release();
    const consumers = [];
    for (const [path, content] of Object.entries(CONSUMERS)) {
      consumers.push({
        path,
        content,
        repo: await forge.createRepo(`app${consumers.length}`, { [path]: content(first) }),
      });
    }
    const config = {
      registry: project.registry,
      signing: { sbom: false },
      consumers: consumers.map(({ repo }) => repo.url),
    };
    project.commit('ci: tell consumers', { 'goldseal.yaml': stringify(config) });

    for (const [subject, version] of [
      ['feat: add yq', '1.1.0'],
      ['fix: mend yq', '1.1.1'],
    ]) {
      project.commit(subject, changeTo('runner'));
      const reference = await release();
      for (const { path, content, repo } of consumers) {
        const [pull, ...others] = await repo.mergeRequests();
        expect([pull.number, pull.state, pull.title, others]).toEqual([
          1,
          'open',
          `fix(deps): update runner to ${version}`,
          [],
        ]);
        expect(repo.file(pull.source, path)).toBe(content(reference));
        expect(repo.git('diff', '--name-only', 'main', pull.source)).toBe(path);
        expect(pull.description).toMatch(
          new RegExp(`${reference.split('@')[1]}.*${subject.slice(-7)}.*/acme/images/commit/`, 's'),
        );
      }
    }

    // On a schedule inside a consumer, the notes come from the producer's releases.
    const {
      GOLDSEAL_ISSUER: issuer,
      GOLDSEAL_IDENTITY: identity,
      GOLDSEAL_TRUSTED_ROOT: trustedRoot,
    } = world.authority.env;
    const trust = [{ images: `${project.registry}/**`, issuer, identity, trustedRoot }];
    const own = await forge.createRepo('own', { Dockerfile: `FROM ${first}\n`, 'goldseal.yaml': stringify({ trust }) });
    const result = await goldseal(['bump', '--json'], { cwd: (await own.clone()).folder, env: forge.env });
    expect(summarized(result).bumps, result.stderr).toEqual(['1.1.1 opened']);
    expect((await own.mergeRequests())[0].description).toMatch(/new in 1\.1\.1.*mend yq.*new in 1\.1\.0.*add yq/s);
  });
});
