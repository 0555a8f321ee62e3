import { randomUUID } from 'node:crypto';
import { chmod, mkdir, mkdtemp, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { codeOf, UsageError } from '../core/errors.ts';
import { formatBytes, MIB } from '../core/text.ts';

const CONFIG_FILE_LIMIT = MIB;
export const SCANNED_FILE_LIMIT = 16 * MIB;

export interface ReadOptions {
  readonly limit?: number;
  /** The name that errors give the file. */
  readonly shownAs?: string;
}

const READ_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'this is a folder, not a file',
  EACCES: 'this user may not read the file',
};

/** Reads a file that the user named. */
export async function readBytes(path: string, { limit = CONFIG_FILE_LIMIT, shownAs = path }: ReadOptions = {}) {
  try {
    if ((await stat(path)).size <= limit) return await readFile(path);
  } catch (error) {
    const problem = READ_PROBLEMS[codeOf(error) ?? ''];
    throw problem ? new UsageError('FILE_UNREADABLE', problem, { where: shownAs, cause: error }) : error;
  }
  throw new UsageError('FILE_TOO_LARGE', `the file is over the limit of ${formatBytes(limit)}`, { where: shownAs });
}

/** Reads text as editors save it. Not for files that are written back: the encoding is forgotten. */
export async function readText(path: string, options: ReadOptions = {}): Promise<string> {
  return decodeText(await readBytes(path, options));
}

/** UTF-8 or, by its BOM, UTF-16; the BOM is dropped. What is not valid UTF-8 is taken for Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder('utf-16be').decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

export async function exists(path: string): Promise<boolean> {
  return (await unlessMissing(stat(path))) !== undefined;
}

/** Turns "no such file" into `undefined`, and lets every other failure through. */
export async function unlessMissing<T>(access: Promise<T>): Promise<T | undefined> {
  try {
    return await access;
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** A reader sees the old content or the new, never a part. An existing file keeps its mode. */
export async function writeAtomically(path: string, content: string | Uint8Array): Promise<void> {
  const draft = join(dirname(path), `.${basename(path)}.${randomUUID()}.tmp`);
  const mode = (await unlessMissing(stat(path)))?.mode;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, content, { mode });
    if (mode !== undefined) await chmod(draft, mode);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** The folder is private to this user, and gone when `work` ends, however it ends. */
export async function withTempFolder<T>(purpose: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), `goldseal-${purpose}-`));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A file that ships with goldseal, such as `dist/assets/tree-sitter-hcl.wasm`. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('goldseal/package.json')), path);
}
