import { posix } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { type Layout, toUnitName } from './discover.ts';
import type { ConfigFile } from './load.ts';
import { type ImageSettings, imageSchema } from './schema/images.ts';
import type { ImageUnit } from './units.ts';

/** The images that the config lists, and those that the folders show; their parents are not yet known. */
export async function findImages(file: ConfigFile, layout: Layout, rootName: () => Promise<string>) {
  const { images } = file.config;
  const entries = Object.entries(images);
  const listed = entries.flatMap(([name, settings]) => (settings ? [{ name, settings }] : []));
  const folders = await layout.imageFolders();
  const rootIsTheImage = folders.length === 0 && entries.length <= 1 && (await layout.dockerfileIn('.')) !== undefined;

  const defaultPath = (name: string) =>
    rootIsTheImage ? '.' : (folders.find((folder) => nameOf(folder) === name) ?? `images/${name}`);
  const configured = listed.map(({ name, settings }) => ({ name, settings, path: settings.path ?? defaultPath(name) }));
  const found = folders
    .filter((path) => !Object.hasOwn(images, nameOf(path)) && !configured.some((image) => image.path === path))
    .map((path) => ({ name: nameOf(path), path }));
  if (rootIsTheImage && entries.length === 0) found.push({ name: await rootName(), path: '.' });

  const all = [...configured, ...found.map((image) => ({ ...image, settings: imageSchema.parse({}) }))];
  return Promise.all(all.map(({ name, path, settings }) => toImage(file, layout, name, path, settings)));
}

function nameOf(folder: string): string {
  return toUnitName(posix.basename(folder));
}

async function toImage(
  { config, locate }: ConfigFile,
  layout: Layout,
  name: string,
  path: string,
  settings: ImageSettings,
): Promise<ImageUnit> {
  const dockerfile = settings.dockerfile ? posix.join(path, settings.dockerfile) : await layout.dockerfileIn(path);
  if (dockerfile === undefined) {
    throw new UsageError('CONFIG_INVALID', `image ${name} has no Dockerfile in ${path}`, {
      where: locate(['images', name, 'path']),
      hint: 'Set its "path" or "dockerfile".',
    });
  }
  const waived = settings.tests?.length === 1 && settings.tests[0] === 'none';
  return {
    ...settings,
    kind: 'image',
    name,
    path,
    dockerfile,
    context: settings.context ?? path,
    repository: settings.repository ?? (config.registry && `${config.registry}/${name}`),
    tests: waived ? 'none' : (settings.tests ?? (await layout.suitesFor(name, path))),
    parents: [],
  };
}
