import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The licence and notice texts of every package that one of `inputs` belongs to. */
export async function thirdPartyLicences(root, inputs) {
  const folders = inputs.map((input) => /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input)?.[0]).filter(Boolean);
  const sections = await Promise.all([...new Set(folders)].sort().map((folder) => describe(join(root, folder))));
  return sections.join(`\n${'-'.repeat(80)}\n\n`);
}

async function describe(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  return [`${name} ${version} (${license})\n`, ...texts].join('\n');
}
