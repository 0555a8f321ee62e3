import type { Files } from '../../syntax/files.ts';
import { given, type Traced } from '../../syntax/traced.ts';
import { at, scalarAt, type YamlMap } from '../../syntax/yaml-tree.ts';
import type { Use } from '../format.ts';
import { emptySlot, joined } from '../keys.ts';
import { isImageKey } from '../tentative.ts';

const TAG_KEYS = ['tag', 'imageTag'];
const DIGEST_KEYS = ['digest', 'imageDigest'];

/** An image with a key for each part, as charts have them. `key` is the one that holds the map. */
export function valuesUse(key: string, map: YamlMap, files: Files): Use | undefined {
  const first = (keys: readonly string[]) => keys.map((name) => at(map, name)).find(Boolean);
  const [tag, digest] = [first(isImageKey(key) ? [...TAG_KEYS, 'version'] : TAG_KEYS), first(DIGEST_KEYS)];
  const name = nameOf(key, map, tag !== undefined || digest !== undefined);
  if (!name) return undefined;
  const value = joined(
    name.value,
    scalarAt(tag)?.value,
    scalarAt(digest)?.value ?? shaOf(map),
    "<the chart's appVersion>",
  );
  // A chart would ignore a key that we add, so without one the digest rides in the tag.
  const slots = { tag: emptySlot(tag, files), digest: emptySlot(digest, files) };
  return { file: map.file, offset: name.start, value, slots };
}

function nameOf(key: string, map: YamlMap, hasVersion: boolean): { value: Traced; start: number } | undefined {
  const [registry, repository, image] = ['registry', 'repository', 'image'].map((name) => scalarAt(map, name));
  const named = isImageKey(key) ? (image ?? scalarAt(map, 'name') ?? scalarAt(map, 'repo')) : image;
  // `repository` and `tag` may also be git's.
  const isGit = /:\/\/|^git@|\.git$/.test(repository?.text ?? '');
  const isImage = isImageKey(key)
    ? hasVersion || repository
    : hasVersion && (image || registry || /[.:].*\//.test(repository?.text ?? ''));
  const last = named && (!repository || named === image || !repository.text.includes('/')) ? named : repository;
  if (!last || !isImage || isGit || /:[^/]*$/.test(image?.text ?? '')) return undefined;
  const prefixes = [registry, last === repository ? undefined : repository].filter((part) => part !== undefined);
  return { value: [...prefixes.flatMap((part) => [...part.value, ...given('/')]), ...last.value], start: last.start };
}

/** Some charts have `sha`, which may hold the hex digits alone. */
function shaOf(map: YamlMap): Traced | undefined {
  const sha = scalarAt(map, 'sha');
  return sha && !sha.text.startsWith('sha256:') ? [...given('sha256:'), ...sha.value] : sha?.value;
}
