import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { scratchFolder } from './measure.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** What the helpers need of vitest, and the toolchain left where it is, since it finds files beside itself. */
const outsideVitest = {
  name: 'outside-vitest',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^vitest$/ }, ({ path }) => ({ path, namespace: 'vitest' }));
    onLoad({ filter: /./, namespace: 'vitest' }, () => ({
      contents: 'export const afterAll = (work) => process.on("exit", work); export let describe, it;',
    }));
    onResolve({ filter: /scripts\/toolchain\// }, ({ path, resolveDir }) => ({
      path: pathToFileURL(join(resolveDir, path)).href,
      external: true,
    }));
  },
};

/** Imports TypeScript files, by their paths from the project's root, as one module: Node 20 cannot by itself. */
export async function importTypeScript(...paths) {
  const outfile = join(scratchFolder(), 'helpers.mjs');
  await build({
    stdin: { contents: paths.map((path) => `export * from './${path}';`).join('\n'), resolveDir: root },
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    plugins: [outsideVitest],
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
  return import(pathToFileURL(outfile).href);
}
