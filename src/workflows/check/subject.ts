import { stat } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { type ConfigFile, loadConfig } from '../../config/load.ts';
import { loadProject } from '../../config/project.ts';
import type { Unit } from '../../config/units.ts';
import { codeOf, UsageError } from '../../core/errors.ts';
import { unlessMissing } from '../../sys/files.ts';
import type { System } from '../../sys/system.ts';
import { openWorkspace, type Workspace } from '../pin/workspace.ts';

/** What is checked. */
export interface Subject extends ConfigFile {
  readonly units: readonly Unit[];
  /** Its `paths` are without those that the config excludes, which can still be read. */
  readonly workspace: Workspace;
  /** Absolute. */
  readonly asked: readonly string[];
  isExcluded(path: string): boolean;
}

export async function openSubject(system: System, cwd: string, paths: readonly string[]): Promise<Subject> {
  const asked = paths.length > 0 ? paths.map((path) => resolve(cwd, path)) : [cwd];
  const file = await configFor(system, cwd, asked);
  const globs = file.config.check.exclude.flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(globs, { dot: true });
  const isExcluded = (path: string) => matches(path);
  const whole = await openWorkspace(system, file.root, asked);
  const workspace = { ...whole, paths: whole.paths.filter((path) => !isExcluded(path)) };
  return { ...file, units: await unitsOf(system, file), workspace, asked, isExcluded };
}

/** A folder outside this repository is checked by its own config, and its includes start at its own root. */
async function configFor(system: System, cwd: string, [first = cwd, ...others]: readonly string[]) {
  const own = await loadConfig(system, cwd);
  const isElsewhere = others.length === 0 && /^\.\.([/\\]|$)/.test(relative(own.root, first));
  return isElsewhere && (await unlessMissing(stat(first)))?.isDirectory() ? loadConfig(system, first) : own;
}

/** A repository with no config need not be laid out as one that goldseal could release. */
async function unitsOf(system: System, { root, file }: ConfigFile): Promise<readonly Unit[]> {
  try {
    return (await loadProject(system, root)).units;
  } catch (error) {
    if (file === undefined && (error instanceof UsageError || codeOf(error) === 'PROGRAM_MISSING')) return [];
    throw error;
  }
}
