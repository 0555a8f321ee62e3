import { afterAll, beforeAll, expect, it } from 'vitest';
import { mustExec } from '../../support/cli.ts';
import { startFakeGitlab } from '../../support/fake-gitlab.ts';
import { tempFolder } from '../../support/files.ts';
import { createRepo } from '../../support/git.ts';
import { startProxy } from '../../support/proxy.ts';
import { changeTo, plainImage, useReleaseWorld, versionsIn } from '../../support/release-world.ts';
import { describeWith } from '../../support/tools.ts';

/** Requests that leave something behind. Opening an upload does not, and the cache counts as one write. */
const WRITES = /^(PUT .*\/app\/(blobs|manifests)\/|PUT .*\/cache\/manifests\/|POST .*\/(git-receive-pack|releases)$)/;

describeWith(['docker', 'docker-registry'], 'a release that is killed', () => {
  const world = useReleaseWorld();
  let gitlab;
  let forgeProxy;
  let hosted;
  let project;
  let env;
  const everSeen = {};

  beforeAll(async () => {
    gitlab = await startFakeGitlab();
    forgeProxy = await startProxy(gitlab.url);
    hosted = await gitlab.createRepo('images');
    const repo = { ...createRepo(), origin: hosted };
    repo.git('remote', 'set-url', 'origin', hosted.folder);
    // Each build differs, as real ones do, so a rerun cannot get the same digest by luck.
    project = world.project(plainImage('app'), { repo, config: 'images: {app: {prepare: "date +%N >> content"}}' });
    env = { GITLAB_URL: forgeProxy.url, GITLAB_TOKEN: gitlab.token };
    project.push();
    await project.release([], await freshJob());
  });
  afterAll(() => Promise.all([forgeProxy?.close(), gitlab?.stop()]));

  async function freshJob() {
    const cwd = tempFolder();
    await mustExec('git', ['clone', '--quiet', '--no-tags', hosted.folder, cwd]);
    await mustExec('git', ['remote', 'set-url', 'origin', `${forgeProxy.url}/${hosted.path}.git`], { cwd });
    return { cwd, env };
  }

  function commitFix() {
    project.commit('fix: more', changeTo('app'));
    project.push();
  }

  /** Resolves to the write at which the job died, or to nothing where the release has fewer writes. */
  async function killAt(moment, count) {
    const { child, finished } = project.start(['release'], { ...(await freshJob()), detached: true });
    let [left, fatal] = [count, undefined];
    const hook = ({ method, path }) => {
      if (!WRITES.test(`${method} ${path}`)) return undefined;
      if (--left === 0) {
        fatal = `${method} ${path}`;
        process.kill(-child.pid, 'SIGKILL');
      }
      return left <= 0 ? { drop: true } : undefined;
    };
    for (const { hooks } of [world.proxy, forgeProxy]) hooks[moment] = hook;
    const { code, signal, stderr } = await finished;
    for (const { hooks } of [world.proxy, forgeProxy]) hooks[moment] = undefined;
    expect(signal ?? code, stderr).toBe(fatal ? 'SIGKILL' : 0);
    return fatal;
  }

  /** Every version in the registry matches its git tag and verifies, and none has ever changed. */
  async function expectSound() {
    const [inGit, tags] = [project.gitVersions('app'), await project.registryTags('app')];
    const versions = versionsIn(tags);
    expect(inGit).toMatchObject(versions);
    expect(versions).toMatchObject(everSeen);
    const fresh = Object.keys(versions).filter((version) => !everSeen[version]);
    if (fresh.length > 0) {
      const references = fresh.map((version) => `${project.registry}/app:${version}`);
      expect(await project.verify(...references)).toMatchObject({
        code: 0,
      });
    }
    Object.assign(everSeen, versions);
    return { inGit, tags };
  }

  async function crashAndRerun(moment, count, withNewerCommit) {
    commitFix();
    const fatal = await killAt(moment, count);
    const crashed = await expectSound();
    if (withNewerCommit) commitFix();
    const { app } = await project.release([], await freshJob());

    const { inGit, tags } = await expectSound();
    expect(inGit).toMatchObject(crashed.inGit);
    expect(versionsIn(tags)).toEqual(inGit);
    expect(hosted.git('rev-parse', `app-v${app.version}^{commit}`)).toBe(project.git('rev-parse', 'HEAD'));
    expect([tags.latest, tags[1], tags['1.0']]).toEqual(Array(3).fill(inGit[app.version]));
    const pages = (await hosted.releases()).map(({ tag }) => tag.replace('app-v', ''));
    expect(pages.sort()).toEqual(Object.keys(inGit).sort());
    return fatal;
  }

  // The state before one write is the state after the last, so each state is rerun with and without a newer commit.
  it.each([
    ['before', false],
    ['after', true],
  ])(
    '%s any write is finished by a rerun (with a newer commit: %s)',
    async (moment, withNewerCommit) => {
      const deaths = [];
      do deaths.push(await crashAndRerun(moment, deaths.length + 1, withNewerCommit));
      while (deaths.at(-1));
      for (const write of [
        /cache/,
        /blobs/,
        /manifests\/sha256-/,
        /receive-pack/,
        /manifests\/1\.0\.\d/,
        /latest/,
        /releases$/,
      ]) {
        expect(deaths).toContainEqual(expect.stringMatching(write));
      }
      expect((await project.run(['audit'], await freshJob())).code).toBe(0);
    },
    1_200_000,
  );
});
