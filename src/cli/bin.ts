#!/usr/bin/env node
// The launcher. scripts/build.js makes main.js, which holds all the rest, and V8's compiled code for it.
import { GOLDSEAL_VERSION } from '../core/package.ts';
import type * as Main from './main.ts';

// An import statement would also load everything that these modules offer lazily.
const { existsSync, readFileSync, writeSync } = process.getBuiltinModule('node:fs');

function load(): typeof Main {
  const { createRequire } = process.getBuiltinModule('node:module');
  const { Script } = process.getBuiltinModule('node:vm');
  const [source, compiled] = [new URL('main.js', import.meta.url), new URL('main.cache', import.meta.url)];
  // V8 ignores code that another version of it made, and compiles the source instead.
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(readFileSync(source, 'latin1'), { filename: source.href, cachedData });
  return script.runInThisContext()(createRequire(source), source.href);
}

const args = process.argv.slice(2);
// Answered before anything else is loaded: scripts ask it in loops.
if (args.length === 1 && args[0] === '--version') writeSync(1, `${GOLDSEAL_VERSION}\n`);
else await load().main(args);
