import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { platformImages } from '../../../src/oci/image.ts';
import { tempFolder } from '../../support/files.ts';
import { pushTestImage } from '../../support/images.ts';
import { changeTo, FILE_TEST, plainImage, unitsOf, useReleaseWorld } from '../../support/release-world.ts';
import { describeWith } from '../../support/tools.ts';

const FAILING_TEST = FILE_TEST.replace('/content', '/absent');
const family = (registry) => ({
  ...plainImage('base'),
  ...plainImage('child', `${registry}/base`),
  ...plainImage('other'),
});
const summary = (units) => ['base', 'child', 'other'].map((name) => `${units[name].status} ${units[name].version}`);

describeWith(['docker', 'docker-registry'], 'releases in a monorepo', () => {
  const world = useReleaseWorld();
  const layersOf = async (project, name, tag) =>
    (await platformImages(await project.repository(name).image(tag)))[0].config.rootfs.diff_ids;
  const expectBuiltOn = async (project, childTag, baseTag) => {
    const base = await layersOf(project, 'base', baseTag);
    expect((await layersOf(project, 'child', childTag)).slice(0, base.length)).toEqual(base);
  };

  it('releases a child on the new digest of its parent, whatever the tags in the registry say', async () => {
    const project = world.project(family);
    expect(summary(await project.release())).toEqual(['released 1.0.0', 'released 1.0.0', 'released 1.0.0']);
    project.commit('feat: base', changeTo('base'));
    const second = await project.release();
    expect(summary(second)).toEqual(['released 1.1.0', 'released 1.0.1', 'unchanged 1.0.0']);
    expect(project.origin.git('tag', '-n9', '-l', 'child-v1.0.1')).toContain(
      `Goldseal-Parent: base ${second.base.digest}`,
    );
    await expectBuiltOn(project, '1.0.1', '1.1.0');

    await pushTestImage(`${project.registry}/base:latest`);
    project.commit('fix: child', changeTo('child'));
    expect((await project.release(['child'])).child.version).toBe('1.0.2');
    await expectBuiltOn(project, '1.0.2', '1.1.0');
  });

  it('stops only the dependents of a failure, and a child that was left behind catches up', async () => {
    const project = world.project((registry) => ({ ...family(registry), 'structure-tests/base.yaml': FAILING_TEST }));
    const first = await project.run(['release', '--json']);
    expect(first.code).toBe(1);
    expect(summary(unitsOf(first))).toEqual(['failed null', 'failed null', 'released 1.0.0']);
    expect(unitsOf(first).child.error.message).toBe('child needs base, which failed');

    project.commit('test: mend', { 'structure-tests/base.yaml': FILE_TEST });
    await project.release();
    project.commit('fix: base', { ...changeTo('base'), 'structure-tests/child.yaml': FAILING_TEST });
    expect(summary(unitsOf(await project.run(['release', '--json']))).slice(0, 2)).toEqual([
      'released 1.0.1',
      'failed null',
    ]);
    project.commit('test: mend', { 'structure-tests/child.yaml': FILE_TEST });
    expect(summary(await project.release())).toEqual(['unchanged 1.0.1', 'released 1.0.1', 'unchanged 1.0.0']);
    await expectBuiltOn(project, '1.0.1', '1.0.1');
  });

  it('rebuilds a parent that another tool released, once a child needs it', async () => {
    const project = world.project(family);
    for (const name of ['base', 'child', 'other']) project.git('tag', `${name}-v2.0.0`);
    project.push();
    expect(summary(await project.release())).toEqual(['unchanged 2.0.0', 'unchanged 2.0.0', 'unchanged 2.0.0']);
    project.commit('feat: child', changeTo('child'));
    expect(summary(await project.release())).toEqual(['released 2.0.1', 'released 2.1.0', 'unchanged 2.0.0']);
  });

  it('builds independent images at the same time', async () => {
    const meeting = tempFolder();
    const waitFor = (me, other) =>
      `touch ${meeting}/${me}; timeout 100 sh -c 'until [ -e ${meeting}/${other} ]; do sleep 0.1; done'`;
    const config = `images: ${JSON.stringify({ a: { prepare: waitFor('a', 'b') }, b: { prepare: waitFor('b', 'a') } })}`;
    const project = world.project({ ...plainImage('a'), ...plainImage('b') }, { config });
    expect(await project.release(['--concurrency', '2'])).toMatchObject({
      a: { status: 'released' },
      b: { status: 'released' },
    });
  });

  it('gives prerelease and maintenance branches their own floating tags', async () => {
    const project = world.project(plainImage('app'));
    const releaseOf = async (message) => {
      project.commit(message, changeTo('app'));
      return (await project.release()).app;
    };
    await project.release();
    project.git('branch', '1.x');
    const major = await releaseOf('feat!: break');
    project.git('checkout', '-b', 'beta');
    const beta = await releaseOf('feat: try');
    project.git('checkout', '1.x');
    const backport = await releaseOf('fix: backport');
    expect([major, beta, backport].map(({ version }) => version)).toEqual(['2.0.0', '2.1.0-beta.1', '1.0.1']);
    expect(await project.registryTags('app')).toMatchObject({
      latest: major.digest,
      2: major.digest,
      beta: beta.digest,
      1: backport.digest,
      '1.0': backport.digest,
    });
    project.commit('feat!: too much', changeTo('app'));
    expect((await project.run(['release', '--json'])).json().error.code).toBe('VERSION_OUT_OF_RANGE');
  });

  it('refuses an image with no tests, unless the config waives them', async () => {
    const { 'structure-tests/app.yaml': _, ...untested } = plainImage('app');
    const refused = await world.project(untested).run(['release', '--json']);
    expect([refused.code, refused.json().error.code]).toEqual([1, 'TESTS_MISSING']);
    expect((await world.project(untested, { config: 'images: {app: {tests: none}}' }).release()).app.status).toBe(
      'released',
    );
  });

  it('attests the provenance, with no secret in it, and the tests of every platform', async () => {
    const settings = {
      platforms: ['linux/amd64', 'linux/arm64'],
      args: { A: '1.10' },
      secrets: { npm: 'env:PLANTED' },
    };
    const project = world.project(plainImage('app'), { config: `images: {app: ${JSON.stringify(settings)}}` });
    const { app, stderr } = await project.release([], { env: { PLANTED: 'planted-value' } });
    const verified = await project.verify('--json', app.reference);
    expect(verified.code, verified.stderr).toBe(0);
    for (const fact of [
      project.git('rev-parse', 'HEAD'),
      '"A": "1.10"',
      'linux/arm64',
      'File Existence Test: content',
    ]) {
      expect(verified.stdout).toContain(fact);
    }
    expect(verified.stdout + stderr).not.toContain('planted-value');
  });

  it('builds a branch on the sibling just built, and writes only its cache', async () => {
    const test = `${FILE_TEST}fileContentTests: [{name: base, path: /base, expectedContents: [from-the-branch]}]\n`;
    const project = world.project(family);
    project.push();
    project.git('checkout', '-b', 'topic');
    project.commit('feat: base', { 'images/base/content': 'from-the-branch', 'structure-tests/child.yaml': test });
    world.proxy.requests.length = 0;
    const env = { GITLAB_CI: 'true', CI_MERGE_REQUEST_IID: '1', CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'topic' };
    const result = await project.run(['build', '--json', '--junit', 'out/tests.xml'], { env });
    expect(result.code, result.stderr).toBe(0);
    expect(unitsOf(result)).toMatchObject({
      base: { status: 'passed' },
      child: { status: 'passed' },
      other: { status: 'unchanged' },
    });
    const manifests = world.proxy.writes().filter(({ path }) => path.includes('/manifests/'));
    expect(manifests.map(({ path }) => /\/cache\/manifests\/branch-topic/.test(path))).toEqual([true, true]);
    expect(readFileSync(join(project.folder, 'out/tests.xml'), 'utf8')).toContain('File Content Test: base');
    expect(existsSync(join(project.origin.folder, 'refs/tags/base-v1.0.0'))).toBe(false);
  });
});
