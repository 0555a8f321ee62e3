// node code-cache.js DIST: saves V8's compiled code for DIST/main.js, so that no command starts by compiling it.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

const [dist] = process.argv.slice(2);
const source = pathToFileURL(join(dist, 'main.js'));
const script = new Script(readFileSync(source, 'latin1'), { filename: source.href });
const { main } = script.runInThisContext()(createRequire(source), source.href);

// V8 compiles a function when it is first called, so each command's modules are loaded once.
for (const file of readdirSync(new URL('../../src/cli/commands', import.meta.url))) {
  await main([file.replace(/\.ts$/, ''), '--help']);
}
writeFileSync(join(dist, 'main.cache'), script.createCachedData());
