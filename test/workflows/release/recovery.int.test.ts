import { readdirSync } from 'node:fs';
import { afterEach, expect, it } from 'vitest';
import { exec } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { pushTestImage } from '../../support/images.ts';
import { changeTo, plainImage, unitsOf, useReleaseWorld } from '../../support/release-world.ts';
import { describeWith } from '../../support/tools.ts';

describeWith(['docker', 'docker-registry'], 'a release in a hostile world', () => {
  const world = useReleaseWorld();
  afterEach(() => Object.assign(world.proxy.hooks, { before: undefined, after: undefined }));

  async function released() {
    const project = world.project(plainImage('app'));
    return { project, first: (await project.release()).app };
  }
  const auditOf = async (project) => {
    const result = await project.run(['audit', '--json']);
    return [result.code, Object.fromEntries(result.json().units[0].versions.map((it) => [it.version, it.status]))];
  };
  const forgeTag = (project, version, digest) => {
    const message = `app ${version}\n\nGoldseal-Format: 1\nGoldseal-Unit: app\nGoldseal-Digest: ${digest}`;
    project.git('tag', '--force', '--message', message, `app-v${version}`);
    project.git('push', '--force', 'origin', `app-v${version}`);
  };

  it('rides out 429, 5xx and dropped connections on every kind of request', async () => {
    const project = world.project(plainImage('app'));
    const faults = [{ status: 429, headers: { 'retry-after': '0' } }, { status: 502 }, { drop: true }, { status: 503 }];
    const hit = new Set();
    const once = (moment) => (seen) => {
      const kind = `${moment} ${seen.method} ${seen.path.replace(/uploads\/.+/, 'uploads/ID').replace(/\?.*/, '')}`;
      if (!seen.headers['user-agent']?.startsWith('goldseal') || hit.has(kind)) return undefined;
      return faults[hit.add(kind).size % faults.length];
    };
    Object.assign(world.proxy.hooks, { before: once('before'), after: once('after') });
    const { app } = await project.release();
    expect(hit.size).toBeGreaterThan(30);
    expect(await project.registryTags('app')).toMatchObject({ '1.0.0': app.digest, latest: app.digest });
  });

  it('says so when the remote refuses the tag, publishes no version, and finishes once it is allowed', async () => {
    const project = world.project(plainImage('app'));
    writeFiles(project.origin.folder, { 'hooks/pre-receive': '#!/bin/sh\necho "tags are protected" >&2\nexit 1\n' });
    const refused = await project.run(['release']);
    expect(refused).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/refused the tag app-v1.0.0.*\n.*tags are protected/),
    });
    expect([await project.registryTags('app'), project.git('tag'), readdirSync(project.temp)]).toEqual([{}, '', []]);
    writeFiles(project.origin.folder, { 'hooks/pre-receive': '#!/bin/sh\n' });
    expect((await project.release()).app.version).toBe('1.0.0');
  });

  it.runIf(process.getuid?.() === 0)(
    'says so when the disk is full, and leaves nothing on it (needs root)',
    async () => {
      const project = world.project({
        ...plainImage('app'),
        'images/app/content': crypto.getRandomValues(Buffer.alloc(65_536)),
      });
      expect(await exec('mount', ['-t', 'tmpfs', '-o', 'size=32k', 'tmpfs', project.temp])).toMatchObject({ code: 0 });
      try {
        const result = await project.run(['release', '--json']);
        expect([result.code, result.json().error.code], result.stderr).toEqual([3, 'DISK_FULL']);
        expect([readdirSync(project.temp), project.origin.git('tag')]).toEqual([[], '']);
      } finally {
        await exec('umount', [project.temp]);
      }
    },
  );

  it('never overwrites a version that is in the registry, and goes on past it', async () => {
    const project = world.project(plainImage('app'));
    await pushTestImage(`${project.registry}/app:1.0.0`);
    const squatter = (await project.registryTags('app'))['1.0.0'];
    const { app, stderr } = await project.release();
    expect(stderr).toContain('1.0.0 is skipped');
    expect(await project.registryTags('app')).toMatchObject({
      '1.0.0': squatter,
      '1.0.1': app.digest,
      latest: app.digest,
    });
  });

  it('gives no registry tag to a git tag whose digest is unsigned, or was signed for another version', async () => {
    const { project, first } = await released();
    await pushTestImage(`${project.registry}/app:stray`);
    forgeTag(project, '1.0.1', (await project.registryTags('app')).stray);
    forgeTag(project, '1.0.2', first.digest);
    const { app, stderr } = await project.release();
    expect(stderr).toMatch(/1\.0\.1 cannot be used/);
    expect(stderr).toMatch(/1\.0\.2 cannot be used: .* built as 1\.0\.0/);
    expect(app).toMatchObject({ status: 'released', version: '1.0.3' });
    expect(Object.keys(await project.registryTags('app')).sort()).toEqual([
      '1',
      '1.0',
      '1.0.0',
      '1.0.3',
      'latest',
      'stray',
    ]);
    expect((await project.release()).app.status).toBe('unchanged');
  });

  it('burns a version whose digest is gone, which audit reports until it is withdrawn', async () => {
    const { project } = await released();
    await project.deleteFromRegistry('app', '1.0.0');
    const { app, stderr } = await project.release();
    expect([app.version, stderr]).toEqual(['1.0.1', expect.stringContaining('is gone from')]);
    expect(await auditOf(project)).toEqual([1, { '1.0.1': 'ok', '1.0.0': 'missing' }]);
    const { GOLDSEAL_IDENTITY: identity, GOLDSEAL_ISSUER: issuer } = world.authority.env;
    const trust = [{ images: `${project.registry}/*`, identity, issuer, minVersion: '1.0.1' }];
    project.commit('chore: withdraw', { 'goldseal.yaml': JSON.stringify({ registry: project.registry, trust }) });
    expect(await auditOf(project)).toEqual([0, { '1.0.1': 'ok', '1.0.0': 'withdrawn' }]);
  });

  it('takes the floating tags from a version that a trust rule withdraws', async () => {
    const { project, first } = await released();
    project.commit('feat: bad', changeTo('app'));
    await project.release();
    const { GOLDSEAL_IDENTITY: identity, GOLDSEAL_ISSUER: issuer } = world.authority.env;
    const trust = [{ images: `${project.registry}/*`, identity, issuer, deny: ['1.1.0'] }];
    project.commit('chore: withdraw', { 'goldseal.yaml': JSON.stringify({ registry: project.registry, trust }) });
    expect((await auditOf(project))[1].latest).toBe('moved');
    await project.release();
    expect(await project.registryTags('app')).toMatchObject({ 1: first.digest, latest: first.digest });
  });

  it('finishes a broken-off --bump without bumping again, even while another image fails preflight', async () => {
    const { project } = await released();
    world.proxy.hooks.before = ({ method, path }) =>
      method === 'PUT' && path.endsWith('/2.0.0') ? { status: 400 } : undefined;
    expect((await project.run(['release', '--bump', 'major'])).code).toBe(3);
    world.proxy.hooks.before = undefined;
    project.git('checkout', '-b', 'beta');
    await project.release();
    expect(await project.registryTags('app')).not.toHaveProperty(['2.0.0']);

    project.git('checkout', 'main');
    writeFiles(project.folder, { 'images/untested/Dockerfile': 'FROM scratch\n' });
    const rerun = await project.run(['release', '--json', '--bump', 'major']);
    expect(unitsOf(rerun)).toMatchObject({
      app: { status: 'repaired', version: '2.0.0' },
      untested: { status: 'failed' },
    });
  });

  it('audits moved tags, missing signatures and wrong ones', async () => {
    const { project, first } = await released();
    const digests = [first.digest];
    for (const _ of [1, 2, 3, 4, 5]) {
      project.commit('fix: more', changeTo('app'));
      digests.push((await project.release()).app.digest);
    }
    project.git('tag', 'app-v0.9.0', 'HEAD~5');
    project.push();
    expect((await auditOf(project))[0]).toBe(0);
    const stranger = await project.run(['audit', '--json'], {
      env: { GOLDSEAL_IDENTITY: 'https://example.com/other' },
    });
    expect(stranger.json().units[0].versions[0]).toMatchObject({
      status: 'unverified',
      detail: expect.stringContaining('signed by'),
    });

    await project.retag('app', '1.0.5', '1.0.0');
    forgeTag(project, '1.0.1', digests[1]);
    project.origin.git('tag', '--force', 'app-v1.0.2', 'main');
    project.origin.git('tag', '--delete', 'app-v1.0.3');
    await project.deleteFromRegistry('app', digests[4].replace(':', '-'));
    await project.retag('app', digests[0], 'latest');
    const moved = { '1.0.0': 'moved', '1.0.1': 'moved', '1.0.2': 'moved', latest: 'moved' };
    const others = { '0.9.0': 'unchecked', '1.0.3': 'missing', '1.0.4': 'unverified', '1.0.5': 'ok' };
    expect(await auditOf(project)).toEqual([1, { ...moved, ...others }]);
    expect((await project.release()).app).toMatchObject({ status: 'repaired', version: '1.0.5' });
    expect((await project.registryTags('app')).latest).toBe(digests[5]);
  });

  it("does not read a release cache that a branch's job has overwritten", async () => {
    const { project } = await released();
    const cache = project.repository('app/cache');
    const [tag] = await cache.tags();
    const trusted = (await cache.resolve(tag)).digest;
    project.git('checkout', '-b', 'topic');
    project.commit('feat: poison', changeTo('app'));
    expect((await project.run(['build'])).code).toBe(0);
    await project.retag(
      'app/cache',
      (await cache.tags()).find((it) => it !== tag),
      tag,
    );
    const poisoned = (await cache.resolve(tag)).digest;
    expect(poisoned).not.toBe(trusted);

    project.git('checkout', 'main');
    project.commit('fix: more', changeTo('app'));
    world.proxy.requests.length = 0;
    await project.release();
    const reads = world.proxy.requests
      .filter(({ method }) => method === 'GET')
      .map(({ path }) => path.split('/').at(-1));
    expect(reads).toContain(trusted);
    expect(reads).not.toContain(poisoned);
    expect(reads).not.toContain(tag);
  });
});
