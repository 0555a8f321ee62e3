import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { parseSuite } from '../../src/structure/suite/load.ts';
import { testImage } from '../../src/structure/test-image.ts';
import { resultsOf } from '../../src/structure/verdict.ts';
import { testSystem } from './system.ts';

export const symlink = (linkname) => ({ type: 'symlink', linkname });
export const folder = (mode = 0o755) => ({ type: 'directory', mode });

/** The files of an image that can run commands. */
export function busyboxFiles(busybox) {
  const applets = 'cat echo env head id ip ls sh sleep touch tty yes'.split(' ');
  return {
    'bin/busybox': readFileSync(busybox),
    'tmp/': folder(0o1777),
    ...Object.fromEntries(applets.map((name) => [`bin/${name}`, symlink('busybox')])),
  };
}

/** Runs a suite, given as YAML or as data. `problems` has an entry for each test, by its own name. */
export async function runSuite(image, suite, { system = testSystem(), cwd = '/', ...request } = {}) {
  const suites = [parseSuite(typeof suite === 'string' ? suite : stringify(suite), 'tests.yaml', cwd)];
  const defaults = { runner: undefined, variables: {}, secrets: {}, allowUnrunCommands: false };
  const run = await testImage(system, { image, suites, ...defaults, ...request });
  const results = Object.fromEntries(resultsOf(run).map((result) => [result.name.replace(/^.*? Test: /, ''), result]));
  const problems = Object.fromEntries(Object.entries(results).map(([name, result]) => [name, result.problems]));
  return { run, results, problems };
}
