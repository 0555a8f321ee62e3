import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toolEnv } from './env.js';
import { say } from './host.js';

export const projectDir = fileURLToPath(new URL('../..', import.meta.url));

class StepFailed extends Error {
  constructor(command, exitCode) {
    super(`${command} exited with ${exitCode}`);
    this.exitCode = exitCode;
  }
}

/** Runs a program on this terminal. A signal goes to the program, so that the script still gets to clean up. */
export function step(program, args, options = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: projectDir, stdio: 'inherit', ...options });
    // A terminal sends the program its own SIGINT, and a second one would cut its clean-up short.
    const forward = () => child.kill('SIGTERM');
    process.on('SIGINT', forward).on('SIGTERM', forward);
    child.on('error', reject);
    child.on('close', (code, signal) => {
      process.off('SIGINT', forward).off('SIGTERM', forward);
      if (code === 0) resolve();
      else reject(new StepFailed([program, ...args].join(' '), code ?? 128 + constants.signals[signal]));
    });
  });
}

/** Builds goldseal, and runs `command` in its sandbox with the tools on PATH. */
export async function inSandbox(cwd, command) {
  await ensureDependencies();
  await step(process.execPath, ['scripts/build.js']);
  const { TERM, NO_COLOR } = process.env;
  const goldseal = join(projectDir, 'dist', 'goldseal.js');
  await step(process.execPath, [goldseal, 'sandbox', '--', ...command], { cwd, env: { ...toolEnv(), TERM, NO_COLOR } });
}

export async function ensureDependencies() {
  if (existsSync(join(projectDir, 'node_modules', 'esbuild'))) return;
  say("installing the project's npm packages");
  await step('npm', ['ci', '--no-audit', '--no-fund', '--loglevel=error']);
}

/** Runs a script's body, ending a failure with its message and an exit code rather than a stack trace. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(error.message);
    process.exitCode = error.exitCode ?? 1;
  }
}
