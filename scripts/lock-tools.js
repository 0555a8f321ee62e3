// Resolves each conda environment under images/, and writes beside it the checksum of every archive that it needs.
import { readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { capture } from './toolchain/host.js';
import { main, projectDir } from './toolchain/project.js';

const images = join(projectDir, 'images');

async function lock(environment) {
  const plan = await capture(
    'micromamba',
    [
      ...['create', '--dry-run', '--json', '--prefix', join(tmpdir(), 'goldseal-never-created')],
      ...['--platform', 'linux-64', '--override-channels', '--channel', 'conda-forge', '--file', environment],
    ],
    // Solve for the base image's C library, not for this machine's.
    { env: { ...process.env, CONDA_OVERRIDE_GLIBC: '2.41' } },
  );
  const archives = JSON.parse(plan).actions.LINK.sort((a, b) => (a.fn < b.fn ? -1 : 1));
  const path = environment.replace(/\.yml$/, '.sha256');
  writeFileSync(path, archives.map(({ sha256, fn }) => `${sha256}  ${fn}\n`).join(''));
  console.log(`${path}: ${archives.length} archives`);
}

await main(async () => {
  const environments = readdirSync(images, { recursive: true }).filter((path) => /^[^/]+\/[^/]+\.yml$/.test(path));
  for (const environment of environments) await lock(join(images, environment));
});
