import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mustExec } from './cli.ts';
import { tempFolder } from './files.ts';
import { tool, toolEnv } from './tools.ts';

/** A new age key: `flags` encrypt to it, and `env` decrypts. */
export async function ageKey() {
  const text = await mustExec('age-keygen', [], { env: toolEnv() });
  return { flags: ['--age', /age1\w+/.exec(text)[0]], env: { SOPS_AGE_KEY: /AGE-SECRET-KEY-\w+/.exec(text)[0] } };
}

/** `content`, as sops encrypts a file named `name`. */
export async function encrypted(name, content, flags, env = {}) {
  const cwd = tempFolder({ [name]: content });
  await mustExec(tool('sops'), ['encrypt', '--in-place', ...flags, name], { cwd, env: { ...toolEnv(), ...env } });
  return readFileSync(join(cwd, name), 'utf8');
}
