import { execFileSync } from 'node:child_process';
import { mustExec } from '../cli.ts';
import { cleanEnv } from '../env.ts';
import { tempFolder, writeFiles } from '../files.ts';
import { gitIn } from '../git.ts';

/**
 * The git side of a hosted repository, the same on every forge. `folder` is the server's bare repository, and
 * `pushUrl` carries a person's credentials. All that talks to the server is async, since it may be in this process.
 */
export function hostedRepo({ url, folder, pushUrl }) {
  const bare = (...args) =>
    execFileSync('git', ['--git-dir', folder, ...args], { env: cleanEnv(), stdio: 'pipe' }).toString();

  /** A working copy whose origin is `url`, without credentials. Its `push` pushes as a person. */
  async function clone(...flags) {
    const copy = gitIn(tempFolder());
    await mustExec('git', ['-c', 'init.defaultBranch=main', 'clone', '--quiet', ...flags, pushUrl, copy.folder]);
    copy.git('remote', 'set-url', 'origin', url);
    const push = (...more) => mustExec('git', ['push', '-q', '--tags', ...more, pushUrl, 'HEAD'], { cwd: copy.folder });
    return { ...copy, push };
  }

  return {
    url,
    folder,
    clone,
    /** Runs git in the server's own repository. */
    git: (...args) => bare(...args).trim(),
    file: (ref, path) => bare('show', `${ref}:${path}`),
    branches: () => bare('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n').filter(Boolean),
    /** A person commits to a branch that exists, or to the first one. */
    async commit(message, files, branch) {
      const copy = await clone(...(branch ? ['--branch', branch] : []));
      writeFiles(copy.folder, files);
      const hash = copy.commit(message);
      await copy.push();
      return hash;
    },
  };
}

export function withLogin(url, username, password) {
  return url.replace('//', `//${username}:${password}@`);
}
