import { chmodSync, cpSync, existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { exec, mustExec } from './support/cli.ts';
import { tempFolder } from './support/files.ts';
import { gitIn } from './support/git.ts';
import { describeWith, toolEnv } from './support/tools.ts';

const SIZE_LIMIT = 30_000_000;
const NOBODY = '65534';
const PROJECT = { 'tool/Dockerfile': 'FROM scratch\nCOPY run /bin/run\n', 'tool/run': 'x' };
const FIRST_RELEASE = `
  git init --quiet && git add . && git commit --quiet --message 'feat: start'
  goldseal init --ci gitlab
  goldseal sandbox -- sh -ec 'goldseal release && goldseal verify $GOLDSEAL_REGISTRY/tool:1.0.0'`;
const RELEASED = /\/tool:1\.0\.0@sha256:[0-9a-f]{64}\n$/;

/** npm gets this machine's settings, since a git install fetches the build's packages. */
function npm(cwd, ...args) {
  const quiet = ['--prefer-offline', '--no-audit', '--no-fund', '--no-update-notifier'];
  const own = Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_(local_|global_)?prefix|package|lifecycle)/.test(name),
  );
  return mustExec('npm', [...args, ...quiet], { cwd, env: Object.fromEntries(own) });
}

/** Packing builds again, and other tests are using dist/ meanwhile. */
async function copyOfCheckout() {
  const copy = gitIn(tempFolder());
  const listed = await mustExec('git', [
    '-c',
    'safe.directory=*',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]);
  for (const path of listed.split('\0').filter((it) => it && existsSync(it))) cpSync(path, join(copy.folder, path));
  copy.git('init');
  copy.commit('chore: copy');
  return copy.folder;
}

/** What `npm install` is given. */
const SOURCES = {
  async 'npm pack'() {
    const copy = await copyOfCheckout();
    symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
    return join(copy, (await npm(copy, 'pack', '--silent')).trim());
  },
  'a git URL': async () => `git+file://${await copyOfCheckout()}`,
};

function openFolder(files = {}) {
  const folder = tempFolder(files);
  chmodSync(folder, 0o755);
  return folder;
}

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  let bin;
  let modules;
  const envWith = (more) => ({ ...toolEnv(), PATH: `${bin}:${toolEnv().PATH}`, ...more });
  beforeAll(async () => {
    const prefix = openFolder();
    await npm(prefix, 'install', '--global', '--prefix', prefix, await SOURCES[source]());
    [bin, modules] = [join(prefix, 'bin'), join(prefix, 'lib/node_modules')];
  }, 900_000);

  it('is one package of under 30 MB', () => {
    expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['goldseal']);
    const sizes = readdirSync(modules, { recursive: true }).map((path) => statSync(join(modules, path)).size);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(SIZE_LIMIT);
  });

  it('offers nothing to import', async () => {
    const { stderr } = await exec(process.execPath, ['-e', "import('goldseal/dist/goldseal.js')"], {
      cwd: join(modules, '..'),
    });
    expect(stderr).toContain('ERR_PACKAGE_PATH_NOT_EXPORTED');
  });

  describeWith(['docker'], 'with Docker', () => {
    it('takes a repository to its first release', async () => {
      expect(await mustExec('sh', ['-ec', FIRST_RELEASE], { cwd: tempFolder(PROJECT), env: envWith() })).toMatch(
        RELEASED,
      );
    });
  });

  describeWith(['buildah'], 'with buildah', () => {
    it('does the same for a user who is not root', async ({ skip }) => {
      const [home, cwd] = [openFolder(), openFolder(PROJECT)];
      const isRoot = process.getuid() === 0;
      const [program, ...asUser] = isRoot
        ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', 'env']
        : ['env'];
      if (isRoot) await mustExec('chown', ['-R', NOBODY, home, cwd]);
      // The other tools may lie in root's home.
      const path = `${bin}:${join(process.execPath, '..')}:/usr/bin:/bin`;
      const settings = {
        HOME: home,
        TMPDIR: home,
        XDG_RUNTIME_DIR: home,
        XDG_CONFIG_HOME: home,
        XDG_DATA_HOME: home,
        XDG_CACHE_HOME: home,
      };
      const env = {
        ...settings,
        PATH: path,
        DOCKER_CONFIG: undefined,
        STORAGE_DRIVER: 'vfs',
        BUILDAH_ISOLATION: 'chroot',
      };
      const allowed = await exec(program, [...asUser, 'sh', '-c', 'node --version && buildah unshare true'], {
        cwd,
        env,
      });
      skip(allowed.code !== 0, `this user cannot run Node or rootless buildah: ${allowed.stderr}`);
      const script = `id -u${FIRST_RELEASE.replace('goldseal release', 'goldseal release --builder buildah')}`;
      const stdout = await mustExec(program, [...asUser, 'sh', '-ec', script], { cwd, env });
      expect(stdout).toMatch(/^[1-9]/);
      expect(stdout).toMatch(RELEASED);
    });
  });
});
