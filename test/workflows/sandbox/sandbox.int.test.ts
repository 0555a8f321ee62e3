import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { serveOnLoopback } from '../../../src/sys/server.ts';
import { BUILDER_TOOLS } from '../../support/builders.ts';
import { goldseal } from '../../support/cli.ts';
import { startDockerRegistry } from '../../support/docker-registry.ts';
import { tempFolder, writeFiles } from '../../support/files.ts';
import { createRepo } from '../../support/git.ts';
import { testRepository } from '../../support/images.ts';
import { changeTo, plainImage, unitsOf } from '../../support/release-world.ts';
import { describeWith, toolEnv } from '../../support/tools.ts';

const requests = [];
let outside;
beforeAll(async () => {
  outside = await serveOnLoopback((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    response.writeHead(404).end();
  });
});
afterAll(() => outside.close());

const inSandbox = (cwd, script, env) => goldseal(['sandbox', '--', 'sh', '-ec', script], { cwd, env });

for (const builder of ['buildx', 'buildah']) {
  describeWith(BUILDER_TOOLS[builder], `the sandbox with ${builder}`, () => {
    it('writes neither to the registry, nor to the origin or the consumers that the config names', async () => {
      const repo = createRepo();
      const registry = `${outside.host}/platform`;
      const config = {
        registry,
        images: { own: { repository: `${outside.host}/own` } },
        consumers: [`${outside.url}/shop.git`],
      };
      const images = { ...plainImage('base'), ...plainImage('child', `${registry}/base`), ...plainImage('own') };
      repo.commit('feat: start', {
        'goldseal.yaml': JSON.stringify({ ...config, signing: { sbom: false } }),
        ...images,
      });
      repo.git('remote', 'set-url', 'origin', `${outside.url}/images.git`);
      const trailers = `Goldseal-Format: 1\nGoldseal-Unit: base\nGoldseal-Digest: sha256:${'a'.repeat(64)}`;
      repo.git('tag', '--message', `base 3.0.0\n\n${trailers}`, 'base-v3.0.0');
      repo.git('checkout', '-b', 'topic');
      writeFiles(repo.folder, changeTo('child'));
      const before = [repo.git('status', '--porcelain'), repo.git('show-ref'), repo.git('count-objects')];

      const TMPDIR = tempFolder();
      const env = { ...toolEnv(), TMPDIR, GITLAB_TOKEN: 'real-token', GOLDSEAL_REGISTRY: registry };
      const result = await inSandbox(
        repo.folder,
        `goldseal release --json --builder ${builder}; goldseal audit >&2`,
        env,
      );
      expect(result.code, result.stderr).toBe(0);
      expect(unitsOf(result)).toMatchObject({
        base: { version: '3.0.1' },
        child: { version: '1.0.0' },
        own: { status: 'released' },
      });
      expect(requests).toEqual([]);
      expect([repo.git('status', '--porcelain'), repo.git('show-ref'), repo.git('count-objects')]).toEqual(before);
      expect(readdirSync(TMPDIR)).toEqual([]);
    });
  });
}

describeWith(['docker', 'docker-registry', 'syft'], 'the sandbox with a registry of your own', () => {
  it('releases a folder that is no repository yet, with an SBOM, under a root that dies with it', async () => {
    const registry = await startDockerRegistry();
    try {
      const name = `${registry.host}/mine/app`;
      const run = (script) => {
        const args = ['sandbox', '--registry', `${registry.host}/mine`, '--', 'sh', '-ec', script];
        return goldseal(args, { cwd: tempFolder(plainImage('app')), env: toolEnv() });
      };
      expect(await run(`goldseal release; goldseal verify --require sbom ${name}:1.0.0`)).toMatchObject({ code: 0 });
      expect(await testRepository(name).tags()).toContain('1.0.0');
      expect(await run(`goldseal verify ${name}:1.0.0`)).toMatchObject({ code: 1 });
    } finally {
      await registry.stop();
    }
  });
});

describe('the sandbox', () => {
  it('has uncommitted changes but no ignored files, and passes on the exit code', async () => {
    const repo = createRepo();
    repo.commit('feat: start', { '.gitignore': 'ignored\n', 'sub/kept': 'old', gone: '' });
    repo.git('rm', '--quiet', 'gone');
    writeFiles(repo.folder, { 'sub/kept': 'new', 'sub/née': '', 'sub/ignored': '' });
    const script = 'cat kept; echo; ls . ..; git status --porcelain; echo changed > kept; exit 7';
    const { code, stdout } = await inSandbox(join(repo.folder, 'sub'), script);
    expect([code, stdout.split(/\s+/).join(' ')]).toEqual([7, 'new .: kept née ..: sub ']);
    expect(readFileSync(join(repo.folder, 'sub/kept'), 'utf8')).toBe('new');
  });

  it('rehearses a first release where no commit asks for one, but not a later one', async () => {
    const repo = createRepo();
    repo.commit('Initial import', { a: '' });
    const rehearse = async () => (await goldseal(['sandbox', '--json'], { cwd: repo.folder })).json().units;
    expect(await rehearse()).toMatchObject([{ status: 'released', version: '1.0.0' }]);
    repo.git('tag', 'v1.0.0');
    expect(await rehearse()).toMatchObject([{ status: 'unchanged' }]);
  });

  it('keeps credentials out, and lets other variables in', async () => {
    const names = [
      'GITLAB_TOKEN',
      'CI_JOB_TOKEN',
      'GH_TOKEN',
      'VAULT_TOKEN',
      'AWS_SECRET_ACCESS_KEY',
      'SIGSTORE_ID_TOKEN',
    ];
    const env = { ...Object.fromEntries(names.map((name) => [name, 'real-credential'])), TOFU_VERSION: '1.11' };
    const { stdout } = await inSandbox(tempFolder({ a: '' }), 'env', env);
    expect(stdout).not.toContain('real-credential');
    expect(stdout).toContain('TOFU_VERSION=1.11');
    for (const name of ['REGISTRY', 'TRUSTED_ROOT', 'SIGNING_CONFIG', 'IDENTITY', 'ISSUER']) {
      expect(stdout).toMatch(new RegExp(`^GOLDSEAL_${name}=.`, 'm'));
    }
  });

  it('refuses to tag a remote outside it', async () => {
    const real = createRepo().origin;
    const result = await inSandbox(tempFolder({ a: '' }), `git remote set-url origin ${real.folder}; goldseal release`);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('SANDBOX_WRITE_REFUSED') });
    expect(real.git('for-each-ref')).toBe('');
  });

  it('refuses to release with uncommitted changes made inside it', async () => {
    const result = await inSandbox(tempFolder({ a: '' }), 'echo x > a; goldseal release');
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/uncommitted changes.*\n +a\n/) });
  });
});
