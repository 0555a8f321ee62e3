// npm runs this before it packs, and when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Under "npm install --global", npm passes that flag on to its own install of the clone, which then gets no packages.
if (!existsSync('node_modules/esbuild')) {
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['ci', ...flags], { stdio: ['ignore', process.stderr, process.stderr] });
}
await import('./build.js');
