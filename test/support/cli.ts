import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { cleanEnv } from './env.ts';

export const CLI = fileURLToPath(new URL('../../dist/goldseal.js', import.meta.url));

/** Starts a program without blocking, since servers in this process must keep answering. `env` adds to a clean one. */
export function start(program, args, { cwd, env, input, detached } = {}) {
  const child = spawn(program, args, { cwd, env: { ...cleanEnv(), ...env }, detached });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output.stdout += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    output.stderr += text;
  });
  child.stdin.on('error', () => {}).end(input);
  const finished = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      resolve({ code, signal, ...output, json: () => JSON.parse(output.stdout) });
    });
  });
  return { child, output, finished };
}

/** Resolves to `{code, stdout, stderr, json()}` whatever the exit code. */
export function exec(program, args, options = {}) {
  return start(program, args, options).finished;
}

/** Resolves to stdout, and rejects with the output unless the program succeeds. */
export async function mustExec(program, args, options = {}) {
  const { code, stdout, stderr } = await exec(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}\n${stdout}${stderr}`);
  return stdout;
}

export function goldseal(args, options = {}) {
  return exec(process.execPath, [CLI, ...args], options);
}
