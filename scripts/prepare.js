// npm runs this before it packs, and when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

// To install from git, npm clones, installs the clone's packages, and packs it. With --global, it passes that flag on
// to the inner install, which then installs no packages, and links the temporary clone where goldseal is to go.
if (!existsSync('node_modules/esbuild')) installPackages();
await import('./build.js');
if (isPackingClone()) removeLinkToClone();

function installPackages() {
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['ci', ...flags], { stdio: ['ignore', process.stderr, process.stderr] });
}

/** The inner install runs this script too, and sets that variable. */
function isPackingClone() {
  return basename(process.cwd()).startsWith('git-clone') && !process.env._PACOTE_NO_PREPARE_;
}

function removeLinkToClone() {
  const installed = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules/goldseal');
  if (!existsSync(installed) || realpathSync(installed) !== realpathSync('.')) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
