// Runs the benchmarks that are named, or all, one after the other, and prints their results as one table.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('.', import.meta.url));
const all = readdirSync(folder)
  .filter((file) => file.endsWith('.js') && file !== 'run.js')
  .map((file) => file.replace(/\.js$/, ''));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const succeeds = (script) => spawnSync(process.execPath, [script], { cwd: folder, stdio: 'inherit' }).status === 0;

if (!succeeds('../scripts/build.js')) process.exit(1);
console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB\n`,
);
console.log('| What | Figure | Target | | Measured |\n|-|-|-|-|-|');
for (const name of chosen) {
  if (!succeeds(`${name}.js`)) process.exitCode = 1;
}
