// Bundles the CLI into dist/, so that the package has no dependencies and a command loads only its own code.
import { chmod, copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { trimDockerode } from './bundle/dockerode.js';
import { thirdPartyLicences } from './bundle/licences.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const assets = [
  'node_modules/web-tree-sitter/web-tree-sitter.wasm',
  'node_modules/@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm',
];

await rm(dist, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { goldseal: 'src/cli/bin.ts' },
  outdir: dist,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  mainFields: ['module', 'main'],
  // Less text to scan at start-up; names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  plugins: [trimDockerode],
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import{createRequire as createBundleRequire}from'node:module';const require=createBundleRequire(import.meta.url);",
  },
});

await mkdir(join(dist, 'assets'));
await Promise.all(assets.map((asset) => copyFile(join(root, asset), join(dist, 'assets', basename(asset)))));
await writeFile(
  join(dist, 'THIRD-PARTY-LICENCES.txt'),
  await thirdPartyLicences(root, [...Object.keys(metafile.inputs), ...assets]),
);
await chmod(join(dist, 'goldseal.js'), 0o755);
