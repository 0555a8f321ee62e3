import { check } from '../../src/workflows/check/check.ts';
import { tempFolder } from './files.ts';
import { testSystem } from './system.ts';

/** A PATH on which there are only these commands. */
export function pathWith(commands) {
  return tempFolder(Object.fromEntries(commands.map((name) => [name, '#!/bin/sh\nexit 1\n'])));
}

/** Checks a folder holding `files`, with no registry. With `commands`, jobs are held against those. */
export async function findingsIn(files, { commands = undefined, paths = [] } = {}) {
  const system = testSystem({ PATH: pathWith(commands ?? []) });
  const { findings } = await check(system, tempFolder(files), { paths, offline: true, host: commands !== undefined });
  return findings;
}

/** Each finding as `file:line rule`. */
export async function placesIn(files, options = {}) {
  return (await findingsIn(files, options)).map(({ file, line, rule }) => `${file}:${line} ${rule}`);
}
