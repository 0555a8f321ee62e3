import { Document, isMap, isSeq } from 'yaml';
import { escapeRegExp } from '../../core/text.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { type Draft, type Found, type Home, namesOf, type Proposal, type Tree } from './types.ts';
import { archiveIn, schemaIn, shippedText, VENDOR_FOLDERS } from './vendor.ts';

export const PIPELINE_FILE = '.gitlab-ci.yml';

interface Include {
  readonly component: keyof typeof STAGES;
  readonly inputs?: Readonly<Record<string, string | undefined>>;
}

const FOLDER = VENDOR_FOLDERS.gitlab;
/** For a repository that has a pipeline of its own. */
const JOBS_FILE = '.gitlab/goldseal.gitlab-ci.yml';
const STAGES = { build: 'build', check: 'test', release: 'deploy', infra: 'deploy' } as const;
const COMPONENTS = [...Object.keys(STAGES), 'bump', 'fan-out', 'verify'];
const STOCK_IMAGES = { node: 'docker.io/library/node:24', tofu: 'ghcr.io/opentofu/opentofu:1.11' };

export async function gitlabJobs(
  tree: Tree,
  home: Home,
  units: readonly Found[],
  image: string | undefined,
): Promise<Proposal> {
  const existing = tree.paths.includes(PIPELINE_FILE) ? await tree.read(PIPELINE_FILE) : undefined;
  const stock = units.every(({ kind }) => kind === 'image') ? STOCK_IMAGES.node : STOCK_IMAGES.tofu;
  const common = image ? { image } : { image: stock, setup: `${FOLDER}/setup.sh` };
  const content = pipelineText(common, includesFor(home, units), stagesIn(existing ?? ''));
  // A second run finds the file that the first one wrote.
  const path = existing === undefined || existing.includes(`${FOLDER}/`) ? PIPELINE_FILE : JOBS_FILE;
  const isIncluded = path === PIPELINE_FILE || existing?.includes(JOBS_FILE);
  return {
    drafts: [{ path, content }, ...(await supportFiles(image === undefined))],
    steps: [
      ...(isIncluded ? [] : [`Add "- local: ${JOBS_FILE}" under "include:" in ${PIPELINE_FILE}.`]),
      ...(namesOf(units, 'image').length > 0 ? ['For security updates, add a pipeline schedule named "rebuild".'] : []),
    ],
  };
}

async function supportFiles(withGoldseal: boolean): Promise<Draft[]> {
  const names = [...COMPONENTS.map((name) => `${name}.yml`), ...(withGoldseal ? ['setup.sh'] : [])];
  const copy = async (name: string) => ({ path: `${FOLDER}/${name}`, content: await shippedText(`templates/${name}`) });
  return Promise.all([...names.map(copy), schemaIn(FOLDER), ...(withGoldseal ? [archiveIn(FOLDER)] : [])]);
}

function includesFor(home: Home, units: readonly Found[]): Include[] {
  const [images, modules, stacks] = [namesOf(units, 'image'), namesOf(units, 'module'), namesOf(units, 'stack')];
  const onReleaseBranch = conditionOf(home);
  // A module has no base image to catch up with.
  const rebuild = images.length > 0 && modules.length > 0 ? { rebuild: images.join(' ') } : {};
  const onlyStacks = units.length > 0 && stacks.length === units.length;
  return [
    ...(units.length > 0 ? [{ component: 'build' as const }] : []),
    { component: 'check' },
    ...(onlyStacks ? [] : [{ component: 'release' as const, inputs: { ...onReleaseBranch, ...rebuild } }]),
    ...stacks.map((stack) => ({ component: 'infra' as const, inputs: { stack, ...onReleaseBranch } })),
  ];
}

/** A regular expression, since GitLab's strings have no escapes and a branch's name may hold quotes. */
function conditionOf({ releaseBranches, defaultBranch }: Home): Record<string, string> {
  if (releaseBranches.every((branch) => branch === defaultBranch)) return {};
  const names = releaseBranches.map((branch) => escapeRegExp(branch).replaceAll('/', String.raw`\/`));
  return { if: `$CI_COMMIT_BRANCH =~ /^(${names.join('|')})$/` };
}

function stagesIn(pipeline: string): string[] {
  const { documents } = parseYaml(pipeline, PIPELINE_FILE, { allowDuplicateKeys: true });
  const stages = documents.at(-1)?.get('stages');
  return isSeq(stages) ? stages.items.map(String).filter((stage) => !stage.startsWith('.')) : [];
}

function pipelineText(common: object, includes: readonly Include[], stages: readonly string[]): string {
  const document = new Document({ '.goldseal': common }, { merge: true });
  const shared = document.get('.goldseal');
  const alias = () => (isMap(shared) ? document.createAlias(shared, 'goldseal') : undefined);
  const entries = includes.map(({ component, inputs }) => {
    const own = { ...inputs, ...stageInput(STAGES[component], stages) };
    const all = Object.keys(own).length > 0 ? { '<<': alias(), ...own } : alias();
    return document.createNode({ local: `${FOLDER}/${component}.yml`, inputs: all }, { flow: true });
  });
  document.set('include', entries);
  return document.toString({ lineWidth: 0 });
}

/** GitLab refuses a job whose stage the pipeline does not list. */
function stageInput(usual: string, stages: readonly string[]): { stage?: string | undefined } {
  if (stages.length === 0 || stages.includes(usual)) return {};
  return { stage: stages.at(usual === 'deploy' ? -1 : 0) };
}
