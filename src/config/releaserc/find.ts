import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isRecord, tryParseJson } from '../../core/data.ts';
import { UsageError } from '../../core/errors.ts';
import type { Path } from '../../syntax/validate.ts';
import { dataOf, locate, parseYaml } from '../../syntax/yaml.ts';
import { readText, unlessMissing } from '../../sys/files.ts';

export type ReleasercSource =
  | { readonly kind: 'data'; readonly file: string; readonly data: unknown; locate(path: Path): string }
  | { readonly kind: 'program'; readonly file: string };

// In the order in which semantic-release looks, after package.json.
const ENDINGS = ['', '.json', '.yaml', '.yml', '.js', '.ts', '.cjs', '.mjs'];
const PROGRAM = /\.(ts|[cm]?js)$/;
const NAMES = [
  ...['.releaserc', '.config/releaserc'].flatMap((stem) => ENDINGS.map((ending) => stem + ending)),
  ...ENDINGS.filter((ending) => PROGRAM.test(ending)).map((ending) => `release.config${ending}`),
];

export async function findReleaserc(root: string): Promise<ReleasercSource | undefined> {
  const present = await readdir(root);
  if (present.includes('.config')) {
    present.push(...((await unlessMissing(readdir(join(root, '.config')))) ?? []).map((name) => `.config/${name}`));
  }
  const read = (file: string) => readText(join(root, file), { shownAs: file });
  if (present.includes('package.json')) {
    const text = await read('package.json');
    const manifest = tryParseJson(text);
    const hasConfig = isRecord(manifest) ? isRecord(manifest.release) : /"release"\s*:\s*\{/.test(text);
    if (hasConfig) return parse(text, 'package.json', 'release');
  }
  const file = NAMES.flatMap((name) => present.filter((found) => found.toLowerCase() === name))[0];
  if (file === undefined) return undefined;
  return PROGRAM.test(file) ? { kind: 'program', file } : parse(await read(file), file);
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
