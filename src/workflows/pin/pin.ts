import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { loadConfig } from '../../config/load.ts';
import { loadProject, type Project } from '../../config/project.ts';
import { mapConcurrent } from '../../core/concurrency.ts';
import { type GoldsealError, UnfinishedError } from '../../core/errors.ts';
import type { PinnedReference } from '../../core/reference.ts';
import { plural } from '../../core/text.ts';
import { mentionsIn } from '../../pin/mentions.ts';
import type { Change } from '../../pin/rewrite.ts';
import type { FoundReference } from '../../pin/scan.ts';
import { writeAtomically } from '../../sys/files.ts';
import type { System } from '../../sys/system.ts';
import { decode } from './encoding.ts';
import { type RepositoryScan, scanRepository } from './scan.ts';
import { applyChanges, editable, mentioned, type Pinning, refused, setReferences } from './set.ts';
import { siblingFinder } from './siblings.ts';
import type { FileChange } from './workspace.ts';

export interface PinRequest {
  /** From the working directory. Without any, that directory is meant. */
  readonly paths: readonly string[];
  /** With any, no registry is asked. */
  readonly set: readonly PinnedReference[];
  readonly update: boolean;
  readonly dryRun: boolean;
}

export interface PinResult extends Pinning {
  readonly failure?: GoldsealError | undefined;
}

const PARALLEL_WRITES = 8;

export async function pin(system: System, cwd: string, request: PinRequest): Promise<PinResult> {
  const project = await loadProject(system, cwd).catch((error) => withoutUnits(system, cwd, error));
  const paths = request.paths.length > 0 ? request.paths.map((path) => resolve(cwd, path)) : [cwd];
  const scan = await scanRepository(system, project.root, paths);
  const isSibling = siblingFinder(project.units, scan.workspace.files);
  const isOpen = (reference: FoundReference) => !isSibling(reference);
  const result =
    request.set.length > 0
      ? await setReferences(scan, request.set, isOpen)
      : await addDigests(system, project, scan, editable(scan).filter(isOpen), request.update);
  const leftovers = [...new Map(result.leftovers.map((it) => [`${it.where} ${it.message}`, it])).values()];
  for (const { where, message } of leftovers) system.report.warn(message, where);
  if (!request.dryRun) await writeChanges(system, scan.workspace.root, result.files);
  return { ...result, leftovers };
}

/** A repository with no config need not be laid out as one that goldseal could release. */
async function withoutUnits(system: System, cwd: string, error: unknown): Promise<Project> {
  const config = await loadConfig(system, cwd);
  if (config.file !== undefined) throw error;
  return { ...config, units: [] };
}

async function addDigests(
  system: System,
  { config }: Project,
  scan: RepositoryScan,
  references: readonly FoundReference[],
  update: boolean,
): Promise<PinResult> {
  // A digest with no tag beside it has nothing to be refreshed from.
  const isDue = ({ tag, digest }: { tag?: string | undefined; digest?: string | undefined }) =>
    !digest || (update && tag !== undefined);
  const due = references.filter(isDue);
  const answers = await askRegistries(
    system,
    config.insecureRegistries,
    due.filter(({ unresolved }) => !unresolved),
  );
  const changes: Change[] = [];
  const failures: { reference: FoundReference; error: GoldsealError }[] = [];
  const notes = due.flatMap((reference) =>
    reference.unresolved ? [refused({ reference, why: reference.unresolved })] : [],
  );
  for (const { reference, answer } of answers) {
    if (answer.status === 'failed') failures.push({ reference, error: answer.error });
    else changes.push({ reference, to: { digest: answer.digest } });
    if (answer.status === 'found' && answer.warning) {
      notes.push({ where: `${reference.file}:${reference.line}`, message: `${reference.text} ${answer.warning}` });
    }
  }
  const pinning = await applyChanges(scan, changes);
  const mentions = mentionsIn(scan).filter((mention) => mention.isLikelyPulled && isDue(mention));
  return {
    ...pinning,
    leftovers: [...pinning.leftovers, ...notes, ...mentions.map(mentioned)],
    failure: notLookedUp(failures),
  };
}

async function askRegistries(system: System, insecure: readonly string[], references: readonly FoundReference[]) {
  const [{ openRegistries }, { lookUp }] = await Promise.all([
    import('../../oci/registry/registries.ts'),
    import('./look-up.ts'),
  ]);
  return lookUp(openRegistries(system, { insecure }), references);
}

function notLookedUp(failures: readonly { reference: FoundReference; error: GoldsealError }[]) {
  const lines = failures.map(
    ({ reference: { file, line, text }, error }) => `${file}:${line}: ${text}: ${error.message}`,
  );
  if (lines.length === 0) return undefined;
  return new UnfinishedError('PIN_INCOMPLETE', `${plural(lines.length, 'reference')} could not be looked up`, {
    details: lines.join('\n'),
    hint:
      failures[0]?.error.hint ?? 'Correct the reference, or mark it with "# goldseal:ignore". All others were pinned.',
  });
}

/** Checks every file before it writes the first, since a tag and its digest may be in different files. */
async function writeChanges(system: System, root: string, files: readonly FileChange[]): Promise<void> {
  for (const { path, before } of files) {
    const { mark, text } = decode(await readFile(resolve(root, path)));
    if (mark + text === before) continue;
    throw new UnfinishedError('FILE_CHANGED', 'the file changed while goldseal was working', {
      where: path,
      hint: 'Nothing was written. Run the same command again.',
    });
  }
  system.signal.throwIfAborted();
  await mapConcurrent(files, PARALLEL_WRITES, ({ path, content }) => writeAtomically(resolve(root, path), content));
}
