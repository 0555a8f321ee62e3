// The GitHub action. It imports only Node's own modules: a runner installs nothing for an action.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const { env } = process;
const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const input = (name) => (env[`INPUT_${name.toUpperCase()}`] ?? '').trim();

/** `goldseal init` puts an archive beside this file. In goldseal's own repository there is only the source. */
function findGoldseal() {
  const archive = near('goldseal.tar.gz');
  if (existsSync(archive)) {
    const home = mkdtempSync(join(env.RUNNER_TEMP || tmpdir(), 'goldseal-'));
    execFileSync('tar', ['-xzf', archive, '-C', home], { stdio: 'inherit' });
    return join(home, 'dist/goldseal.js');
  }
  const built = near('../../dist/goldseal.js');
  if (!existsSync(built)) {
    const options = { cwd: near('../..'), stdio: 'inherit' };
    execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], options);
    execFileSync(process.execPath, ['scripts/build.js'], options);
  }
  return built;
}

function wordsOf(text) {
  return text
    .split(text.includes('\n') ? '\n' : /\s+/)
    .map((word) => word.trim())
    .filter(Boolean);
}

function setOutput(name, value) {
  // The value cannot hold a delimiter that is made after it.
  const delimiter = randomUUID();
  if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, `${name}<<${delimiter}\n${value}\n${delimiter}\n`);
}

const child = spawn(process.execPath, [findGoldseal(), ...wordsOf(input('args'))], {
  cwd: input('working-directory') || undefined,
  env: { ...env, GITHUB_TOKEN: env.GITHUB_TOKEN || input('token') },
  stdio: ['ignore', 'pipe', 'inherit'],
});
// A cancelled apply needs the time to save its state.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
const printed = [];
child.stdout.on('data', (chunk) => printed.push(chunk)).pipe(process.stdout);
const [code] = await once(child, 'close');
setOutput('stdout', Buffer.concat(printed).toString().trimEnd());
process.exitCode = code ?? 1;
