import { lstat, writeFile } from 'node:fs/promises';
import { unlessMissing, writeAtomically } from '../sys/files.ts';

/** Writes where a flag points. A link, a pipe or a device, such as /dev/stdout, is written to and never replaced. */
export async function writeReport(path: string, content: string): Promise<void> {
  const existing = await unlessMissing(lstat(path));
  await (existing && !existing.isFile() ? writeFile(path, content) : writeAtomically(path, content));
}
