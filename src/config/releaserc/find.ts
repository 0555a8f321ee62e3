import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isRecord, tryParseJson } from '../../core/data.ts';
import { UsageError } from '../../core/errors.ts';
import type { Path } from '../../syntax/validate.ts';
import { dataOf, locate, parseYaml } from '../../syntax/yaml.ts';
import { readText, unlessMissing } from '../../sys/files.ts';

export type ReleasercSource =
  | { readonly kind: 'data'; readonly file: string; readonly data: unknown; locate(path: Path): string }
  | { readonly kind: 'program'; readonly file: string };

const MANIFEST = 'package.json';
// In the order in which semantic-release looks, after package.json.
const ENDINGS = ['', '.json', '.yaml', '.yml', '.js', '.ts', '.cjs', '.mjs'];
const PROGRAM = /\.(ts|[cm]?js)$/;
const NAMES = [
  ...['.releaserc', '.config/releaserc'].flatMap((stem) => ENDINGS.map((ending) => stem + ending)),
  ...ENDINGS.filter((ending) => PROGRAM.test(ending)).map((ending) => `release.config${ending}`),
];

export async function findReleaserc(root: string): Promise<ReleasercSource | undefined> {
  const file = await releasercFileIn(root, '.');
  if (file === undefined) return undefined;
  if (PROGRAM.test(file)) return { kind: 'program', file };
  return parse(await readText(join(root, file), { shownAs: file }), file, file === MANIFEST ? 'release' : undefined);
}

/** The file that semantic-release would read if it were run in `folder`. Both are named from the root. */
export async function releasercFileIn(root: string, folder: string): Promise<string | undefined> {
  const list = async (path: string) => (await unlessMissing(readdir(join(root, folder, path)))) ?? [];
  const present = await list('.');
  if (present.includes('.config')) present.push(...(await list('.config')).map((name) => `.config/${name}`));
  const manifest = posix.join(folder, MANIFEST);
  if (present.includes(MANIFEST) && hasReleaseKey(await readText(join(root, manifest), { shownAs: manifest }))) {
    return manifest;
  }
  const [file] = NAMES.flatMap((name) => present.filter((found) => found.toLowerCase() === name));
  return file && posix.join(folder, file);
}

/** Also in a manifest that is not valid JSON, whose fault is then reported rather than its settings passed over. */
function hasReleaseKey(text: string): boolean {
  const manifest = tryParseJson(text);
  return isRecord(manifest) ? isRecord(manifest.release) : /"release"\s*:\s*\{/.test(text);
}

/** JSON is read as the YAML that it also is, which gives each value a line. */
function parse(text: string, file: string, key?: string): ReleasercSource {
  const yaml = parseYaml(asYaml(text), file, { allowDuplicateKeys: true });
  const [document, second] = yaml.documents.filter(({ contents }) => contents !== null);
  if (second && dataOf(yaml, second) !== null) {
    const where = `${file}:${yaml.lineAt(second.range[0])}`;
    throw new UsageError('RELEASERC_INVALID', 'the file holds more than one document', { where, hint: 'Keep one.' });
  }
  const whole = (document && dataOf(yaml, document)) ?? {};
  return {
    kind: 'data',
    file,
    data: key && isRecord(whole) ? whole[key] : whole,
    locate: (path) => (document ? locate(yaml, document, key ? [key, ...path] : path) : file),
  };
}

/** Blanks the comments that editors allow in JSON, which YAML would take for parts of keys. */
function asYaml(text: string): string {
  const lines = text.replace(/\r\n?/g, '\n');
  if (!/^\s*(\{|\/[/*])/.test(lines)) return lines;
  return lines.replace(/"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?<![:\w])\/\/.*|(?<!\w)\/\*[\s\S]*?\*\//g, (token) =>
    token.startsWith('/') ? token.replace(/./g, ' ') : token,
  );
}
