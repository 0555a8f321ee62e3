import type { Files } from '../../syntax/files.ts';
import { replaced, textOf, unknown } from '../../syntax/traced.ts';
import { at, entriesOf, itemsOf, scalarAt, type YamlNode } from '../../syntax/yaml-tree.ts';
import { type Format, type Use, useOf } from '../format.ts';
import { tentative } from '../tentative.ts';
import { valuesUse } from './helm-values.ts';
import { kustomizeUses } from './kustomize.ts';

const KUSTOMIZATION = /(^|\/)kustomization(\.ya?ml)?$/i;
const CONTAINER_LISTS =
  /^(containers|\w+Containers|containerDefinitions|container|sidecars|steps|script|stepTemplate)$/;
// Left for envsubst, Flux, Tekton or a template engine to fill in.
const PLACEHOLDER = /\$\{[^}]*\}+|\$\([^)]*\)|\$\w+|\{\{.*?\}\}|<<.*?>>/g;

/** Kubernetes, kustomize and Helm values, which nest in each other, and any other YAML with an `image` key. */
export const manifests: Format = {
  named: /(^|\/)(kustomization(\.ya?ml)?|values([._-][^/]*)?\.ya?ml)$/,
  resembles: () => true,
  scan: (path, context) => ({
    uses: context.trees(path).flatMap((document) => documentUses(document, context)),
    // A file of variables alone does not show that it is part of a pipeline.
    neighbours: context.trees(path).some((document) => at(document, 'variables')) ? ['.gitlab-ci.yml'] : [],
  }),
};

function documentUses(document: YamlNode, files: Files): Use[] {
  const kind = scalarAt(document, 'kind')?.text;
  if (kind === 'CustomResourceDefinition' || at(document, 'sops', 'mac')) return [];
  const isKustomization = kind === 'Kustomization' || kind === 'Component' || KUSTOMIZATION.test(document.file);
  const images = isKustomization ? (at(document, 'images') ?? at(document, 'spec', 'images')) : undefined;
  const isResource = kind !== undefined || at(document, 'containerDefinitions') !== undefined;
  const uses = kustomizeUses(images, files);
  const seen = new Set(images ? [images] : []);
  const visit = (key: string, node: YamlNode): void => {
    if (node.kind === 'scalar' || seen.has(node)) return;
    seen.add(node);
    if (node.kind === 'list') for (const item of node.items) visit(key, item);
    if (node.kind !== 'map' || /^(labels|annotations|matchLabels)$/.test(key)) return;
    const split = valuesUse(key, node, files);
    uses.push(...(split ? [split] : wholeUses(key, node, isResource)));
    for (const [inner, child] of node.entries) visit(inner, child);
  };
  visit('', document);
  return uses.map((use) => ({ ...use, value: replaced(use.value, PLACEHOLDER, ([text]) => unknown(text)) }));
}

/** Outside a container, `image` may be a picture or a virtual machine's: there it must have a tag or a digest. */
function wholeUses(parentKey: string, map: YamlNode, isResource: boolean): Use[] {
  return entriesOf(map).flatMap(([key, node]) => {
    const isPatch = key === 'value' && scalarAt(map, 'path')?.text.endsWith('/image');
    const isVolume = key === 'reference' && parentKey === 'image';
    if (isVolume || isPatch || (key === 'image' && isResource && CONTAINER_LISTS.test(parentKey))) return useOf(node);
    if (!/^image(Name)?$|[a-z]Image$|_image$/.test(key) || parentKey === 'machine') return [];
    const uses = itemsOf(node).flatMap((item) => useOf(item));
    return uses.flatMap((use) => (isComputedReference(use) ? [use] : tentative(key, use)));
  });
}

function isComputedReference({ value }: Use): boolean {
  return /^[\w./:-]+\/[\w.-]+:[\w.-]*(\$|\{\{|<<)/.test(textOf(value));
}
