import { execFileSync } from 'node:child_process';
import { cleanEnv } from './env.ts';
import { tempFolder, writeFiles } from './files.ts';

/** Drives git in `folder`. It blocks, so use it only with remotes on disk. */
export function gitIn(folder) {
  const git = (...args) => execFileSync('git', args, { cwd: folder, env: cleanEnv(), stdio: 'pipe' }).toString().trim();
  const commit = (message, files = {}) => {
    writeFiles(folder, files);
    git('add', '--all');
    git('commit', '--allow-empty', '--quiet', '--cleanup=verbatim', '--message', message);
    return git('rev-parse', 'HEAD');
  };
  return { folder, git, commit, push: () => git('push', '--quiet', '--tags', 'origin', 'HEAD') };
}

/** An empty repository on `main`, with a bare `origin`. `clone(…flags)` gives a fresh clone of that origin. */
export function createRepo() {
  const origin = gitIn(tempFolder());
  origin.git('init', '--bare', '--initial-branch=main');
  const repo = gitIn(tempFolder());
  repo.git('init', '--initial-branch=main');
  repo.git('remote', 'add', 'origin', origin.folder);
  const clone = (...flags) => {
    const copy = gitIn(tempFolder());
    copy.git('clone', '--quiet', ...flags, `file://${origin.folder}`, '.');
    return copy;
  };
  return { ...repo, origin, clone };
}
