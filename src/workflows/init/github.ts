import { type Draft, type Found, type Home, namesOf, type Proposal } from './types.ts';
import { archiveIn, schemaIn, shippedText, VENDOR_FOLDERS } from './vendor.ts';

export const RELEASE_WORKFLOW = workflowPath('release');

const FOLDER = VENDOR_FOLDERS.github;
const SET_UP_TOFU = '      - { uses: opentofu/setup-opentofu@v1, with: { tofu_wrapper: false } }\n';
const REBUILD_FLAGS = '--bump patch --no-cache';

export async function githubJobs(home: Home, units: readonly Found[]): Promise<Proposal> {
  const stacks = namesOf(units, 'stack');
  const onlyStacks = units.length > 0 && stacks.length === units.length;
  const workflows = [
    { path: workflowPath('build'), content: withTools(await template('build'), units) },
    ...(onlyStacks ? [] : [{ path: RELEASE_WORKFLOW, content: await releaseWorkflow(home, units) }]),
    ...(await Promise.all(stacks.map(stackWorkflow))),
  ];
  return {
    drafts: [...workflows, ...(await actionFiles())],
    steps: stacks.map((stack) => `Create the environment "${stack}" with required reviewers, who approve each apply.`),
  };
}

function workflowPath(name: string): string {
  return `.github/workflows/goldseal-${name}.yml`;
}

function template(name: string): Promise<string> {
  return shippedText(`templates/github/${name}.yml`);
}

async function releaseWorkflow({ releaseBranches }: Home, units: readonly Found[]): Promise<string> {
  // In a branch filter "+" and "!" are patterns. JSON is YAML that any name is safe in.
  const branches = JSON.stringify(releaseBranches.map((branch) => branch.replace(/[+!]/g, '\\$&')));
  const text = withTools(await template('release'), units).replace('[main]', () => branches);
  const images = namesOf(units, 'image');
  // Only an image has a base to catch up with.
  if (images.length === 0)
    return text.replace(/^ {2}schedule:.*\n/m, '').replace(/ \$\{\{ github\.event\.schedule.*/, '');
  return namesOf(units, 'module').length > 0 ? text.replace(REBUILD_FLAGS, `$& ${images.join(' ')}`) : text;
}

async function stackWorkflow(stack: string): Promise<Draft> {
  return { path: workflowPath(`stack-${stack}`), content: (await template('infra')).replaceAll('STACK', stack) };
}

function withTools(workflow: string, units: readonly Found[]): string {
  const needsTofu = units.some(({ kind }) => kind !== 'image');
  return needsTofu ? workflow.replace(/^.*actions\/checkout.*\n/m, (checkout) => checkout + SET_UP_TOFU) : workflow;
}

async function actionFiles(): Promise<Draft[]> {
  return [
    { path: `${FOLDER}/action.yml`, content: (await shippedText('action.yml')).replace('templates/github/', '') },
    { path: `${FOLDER}/action.mjs`, content: await shippedText('templates/github/action.mjs') },
    await schemaIn(FOLDER),
    await archiveIn(FOLDER),
  ];
}
