import { posix } from 'node:path';
import { containerImages, evaluate, type GithubScope } from '../../syntax/github.ts';
import { after } from '../../syntax/traced.ts';
import { at, entriesOf, itemsOf, scalarAt, valuesOf, type YamlNode } from '../../syntax/yaml-tree.ts';
import type { Context } from '../context.ts';
import { type Format, type Use, useOf } from '../format.ts';
import { isImageKey, tentative } from '../tentative.ts';
import { scanDockerfile } from './dockerfile.ts';

interface Walk {
  readonly context: Context;
  /** Each file with the inputs that it was called with. */
  readonly calls: Set<string>;
  readonly includes: Set<string>;
}

export const github: Format = {
  named: /(^|\/)\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$|(^|\/)action\.ya?ml$/,
  resembles: (document) => valuesOf(at(document, 'jobs')).some((job) => at(job, 'runs-on') !== undefined),
  scan(path, context) {
    const walk: Walk = { context, calls: new Set(), includes: new Set() };
    return { uses: fileUses(path, undefined, walk), includes: [...walk.includes] };
  },
};

function fileUses(path: string, passed: YamlNode | undefined, walk: Walk): Use[] {
  const call = `${path} ${passed?.file}:${passed?.start}`;
  if (walk.calls.has(call)) return [];
  walk.calls.add(call);
  walk.includes.add(path);
  return walk.context.trees(path).flatMap((workflow) => {
    const jobs = [...valuesOf(at(workflow, 'jobs')), ...itemsOf(at(workflow, 'runs'))];
    return [...jobs.flatMap((job) => jobUses({ workflow, job, passed }, walk)), ...actionUses(workflow, walk)];
  });
}

function jobUses(scope: GithubScope, walk: Walk): Use[] {
  const { job } = scope;
  const containers = [at(job, 'container'), ...valuesOf(at(job, 'services'))];
  const handedOn = entriesOf(at(job, 'with')).filter(([key]) => isImageKey(key));
  return [
    ...containers.flatMap((container) => containerImages(container, scope)).flatMap((image) => useOf(image)),
    ...[job, ...itemsOf(at(job, 'steps'))].flatMap((caller) => calledUses(caller, scope, walk)),
    ...handedOn.flatMap(([key, node]) => useOf(node).flatMap((use) => tentative(key, use))),
  ];
}

/** `uses` names an image, a local action or workflow, or one elsewhere, which is not followed. */
function calledUses(caller: YamlNode, scope: GithubScope, walk: Walk): Use[] {
  const target = scalarAt(caller, 'uses');
  if (!target?.text.startsWith('./')) return evaluate(target, scope).flatMap(dockerUse);
  const paths = ['', 'action.yml', 'action.yaml'].map((name) => posix.join(target.text, name));
  const path = paths.find((candidate) => /\.ya?ml$/.test(candidate) && walk.context.read(candidate) !== undefined);
  return path ? fileUses(path, at(caller, 'with'), walk) : [];
}

// https://docs.github.com/en/actions/reference/workflows-and-actions/metadata-syntax#runsimage
function actionUses(action: YamlNode, walk: Walk): readonly Use[] {
  const image = scalarAt(action, 'runs', 'image');
  if (!image || image.text.startsWith('docker://')) return image ? dockerUse(image) : [];
  const path = posix.join(posix.dirname(image.file), image.text);
  walk.includes.add(path);
  return scanDockerfile(path, walk.context).uses;
}

function dockerUse(node: YamlNode): Use[] {
  const value = node.kind === 'scalar' ? after(node.value, /^docker:\/\//) : undefined;
  return value ? useOf(node, () => value) : [];
}
