import { basename, dirname } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openGit, withCredentials } from '../../src/git/git.ts';
import { assertCanPush, pushTag } from '../../src/git/push.ts';
import { remoteTags } from '../../src/git/refs.ts';
import { confineWrites } from '../../src/sys/guard.ts';
import { serveOnLoopback } from '../../src/sys/server.ts';
import { writeFiles } from '../support/files.ts';
import { serveGit } from '../support/forge/git-http.ts';
import { createRepo } from '../support/git.ts';
import { releasedRepo } from '../support/plan.ts';
import { startProxy, times } from '../support/proxy.ts';
import { testSystem } from '../support/system.ts';

const open = (repo, ...system) => openGit(testSystem(...system), repo.folder);
const tagOf = (git, message = 'the message') => ({ name: 'v2.0.0', commit: git.head, message });

describe('pushing a tag', () => {
  it('creates an annotated tag, where no user is configured', async () => {
    const repo = releasedRepo([]);
    repo.git('config', 'user.useConfigOnly', 'true');
    const git = await open(repo, { GIT_COMMITTER_NAME: undefined, GIT_COMMITTER_EMAIL: undefined });
    expect(await pushTag(git, tagOf(git, '# kept\n\nKey: value'))).toBe('created');
    expect(repo.origin.git('cat-file', 'tag', 'v2.0.0')).toMatch(/tagger goldseal .*\n\n# kept\n\nKey: value$/);
    expect(await remoteTags(git)).toEqual([
      { name: 'v2.0.0', object: repo.git('rev-parse', 'v2.0.0'), commit: git.head },
    ]);
  });

  it('lets one of several racers win, and gives the losers no local tag', async () => {
    const repo = releasedRepo([]);
    const clones = [repo.clone(), repo.clone(), repo.clone()];
    const gits = await Promise.all(clones.map((clone) => open(clone)));
    const results = await Promise.all(gits.map((git, index) => pushTag(git, tagOf(git, `racer ${index}`))));
    expect(results.toSorted()).toEqual(['created', 'exists', 'exists']);
    expect(repo.origin.git('cat-file', 'tag', 'v2.0.0')).toContain(`racer ${results.indexOf('created')}`);
    expect(clones.map((clone) => clone.git('tag') !== '')).toEqual(results.map((result) => result === 'created'));
  });

  it("passes on the remote's reason for a refusal", async () => {
    const repo = releasedRepo([]);
    writeFiles(repo.origin.folder, { 'hooks/pre-receive': '#!/bin/sh\necho tags are protected\nexit 1\n' });
    const git = await open(repo);
    const refusal = { code: 'TAG_REFUSED', details: expect.stringContaining('tags are protected') };
    await expect(pushTag(git, tagOf(git))).rejects.toMatchObject(refusal);
    expect(repo.git('tag')).toBe('');
  });

  it('asks the guard about where the push would really go', async () => {
    const [repo, outside] = [releasedRepo([]), createRepo().origin];
    repo.git('config', 'remote.origin.pushurl', outside.folder);
    const git = await open(repo, {}, { guardWrite: confineWrites({ folder: repo.origin.folder, hosts: [] }) });
    await expect(pushTag(git, tagOf(git))).rejects.toMatchObject({ code: 'SANDBOX_WRITE_REFUSED' });
    expect(outside.git('tag')).toBe('');
  });

  it('proves the right to push without writing', async () => {
    const repo = releasedRepo([]);
    await assertCanPush(await open(repo));
    expect(repo.origin.git('tag')).toBe('');
  });
});

describe('over HTTP', () => {
  async function served({ basic, userInfo = '', hooks } = {}) {
    const repo = releasedRepo([]);
    const server = await serveOnLoopback((request, response) => {
      const isAllowed = !basic || request.headers.authorization === `Basic ${btoa(basic)}`;
      if (isAllowed) return serveGit(dirname(repo.origin.folder), request, response);
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    });
    const proxy = await startProxy(server.host, hooks);
    onTestFinished(() => Promise.all([server.close(), proxy.close()]));
    repo.git('remote', 'set-url', 'origin', `http://${userInfo}${proxy.host}/${basename(repo.origin.folder)}`);
    return { repo, proxy, git: await open(repo) };
  }
  const isPush = ({ method, path }) => method === 'POST' && path.endsWith('receive-pack');

  it.each([
    ['a 503', { before: times(2, () => true, { status: 503 }) }],
    ['a 429', { before: times(1, isPush, { status: 429 }) }],
    ['a connection dropped before the push', { before: times(1, isPush, { drop: true }) }],
    ['a connection dropped after the remote took the tag', { after: times(1, isPush, { drop: true }) }],
  ])('rides out %s', async (_, hooks) => {
    const { repo, git } = await served({ hooks });
    expect(await pushTag(git, tagOf(git))).toBe('created');
    expect(repo.origin.git('tag')).toBe('v2.0.0');
  });

  it('fails at once without credentials, and does not prompt', async () => {
    const { git, proxy } = await served({ basic: 'user:right-token' });
    await expect(assertCanPush(git)).rejects.toMatchObject({ code: 'GIT_PUSH_DENIED' });
    expect(proxy.requests).toHaveLength(1);
  });

  it('uses a given token instead of those that the CI system left in the clone', async () => {
    const { repo, git, proxy } = await served({ basic: 'user:right-token', userInfo: 'job:job-token@' });
    repo.git('config', `http.http://${proxy.host}/.extraheader`, `AUTHORIZATION: basic ${btoa('job:other')}`);
    const trusted = withCredentials(git, { username: 'user', password: 'right-token' });
    expect(await pushTag(trusted, tagOf(git))).toBe('created');
    expect(git.remote.url).not.toContain('job-token');
    expect(repo.git('config', '--list')).not.toContain('right-token');
  });

  it('does not take the token along to another host', async () => {
    const elsewhere = await served({ basic: 'user:right-token' });
    const location = `${elsewhere.git.remote.url}/info/refs?service=git-upload-pack`;
    const { git } = await served({ hooks: { before: () => ({ status: 302, headers: { location } }) } });
    const trusted = withCredentials(git, { username: 'user', password: 'right-token' });
    await expect(remoteTags(trusted)).rejects.toMatchObject({ code: 'GIT_REMOTE_FAILED' });
    expect(elsewhere.proxy.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });
});
