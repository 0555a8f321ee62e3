import { chooseBuilder } from '../../src/build/choose.ts';
import { imageSchema } from '../../src/config/schema/images.ts';
import { platformImages } from '../../src/oci/image.ts';
import { readLayer } from '../../src/oci/layers/layer.ts';
import { tempFolder } from '../support/files.ts';

export const LABELS = {
  version: '1.2.3',
  revision: 'a'.repeat(40),
  source: 'https://git.example.com/platform/images',
  created: '2024-05-06T07:08:09Z',
};

/** A request for the image at the root of a folder that holds `files`. `settings` are those of goldseal.yaml. */
export function requestFor(files, { settings = {}, repository, ...overrides } = {}) {
  const image = { ...imageSchema.parse(settings), name: 'app', context: '.', dockerfile: 'Dockerfile', repository };
  const root = typeof files === 'string' ? files : tempFolder(files);
  return { root, image, output: tempFolder(), labels: LABELS, secrets: {}, parents: [], ...overrides };
}

export async function buildWith(system, name, request) {
  return (await chooseBuilder(system, { name, insecure: [] })).build(system, request);
}

/** The last content that any layer gives `path`. */
export async function fileIn(image, path, platformIndex = 0) {
  const platform = (await platformImages(image))[platformIndex];
  let found;
  for (const index of platform.manifest.layers.keys()) {
    await readLayer(platform, index, async (entry, content) => {
      const chunks = [];
      for await (const chunk of content) chunks.push(chunk);
      if (entry.path === path) found = Buffer.concat(chunks).toString().trim();
    });
  }
  return found;
}
