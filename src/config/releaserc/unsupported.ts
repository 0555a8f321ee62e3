import { nearest } from '../../core/text.ts';
import type { Path } from '../../syntax/validate.ts';
import { releaseRuleKeys } from '../schema/versioning.ts';
import { ANALYZER, NOTES_GENERATOR, type Plugin } from './plugins.ts';
import { type PluginOptions, pluginOptions, type ReleasercData, releasercSchema } from './schema.ts';

/** Something in the file that goldseal does not carry out, and what to do instead. */
export interface Unsupported {
  readonly path: Path;
  readonly what: string;
  readonly instead: string;
}

const LATER_STEP = 'run it in a job after "goldseal release", whose --json output names the version';
const BY_RULES = 'goldseal reads Conventional Commits; say the rest in releaseRules';

const PLUGIN_ADVICE: readonly (readonly [RegExp, string])[] = [
  [/\/git$/, 'a release makes no commit; take the version from the tag, or from "goldseal plan --format dotenv"'],
  [/\/changelog$/, 'run "goldseal changelog > CHANGELOG.md" where the file is needed'],
  [
    /\/exec$/,
    `move commands that come before the build to an image's "prepare" or "gates"; for any other, ${LATER_STEP}`,
  ],
  [/\/npm$/, 'run "npm publish" in a job after "goldseal release"'],
  [/docker|buildah|kaniko|container/, '"goldseal release" builds, signs and pushes images itself'],
  [/monorepo/, 'each unit already has its own version, from the commits that touch its folder'],
];

const OPTION_ADVICE: Readonly<Record<string, string>> = {
  extends: 'copy the shared settings into this file',
  repositoryUrl: 'goldseal uses the remote named origin',
  dryRun: '"goldseal release" does release; "goldseal plan" and "goldseal sandbox" do not',
  ci: 'goldseal releases wherever it is run on a release branch',
  debug: 'set GOLDSEAL_DEBUG=1',
  analyzeCommits: `list ${ANALYZER} and its options under "plugins"`,
  generateNotes: `list ${NOTES_GENERATOR} and its options under "plugins"`,
  assets: 'upload them in a job after "goldseal release"',
  gitlabUrl: "goldseal finds the forge from the remote and the CI job's variables",
  githubUrl: "goldseal finds the forge from the remote and the CI job's variables",
  writerOpts: 'name and hide sections with presetConfig.types',
  config: BY_RULES,
  parserOpts: BY_RULES,
};
const STEPS = /^(verifyConditions|verifyRelease|prepare|publish|addChannel|success|fail)$/;
const FORGE_PLUGIN = /^@semantic-release\/(gitlab|github)$|semantic-release-gitea$/;

export function unsupportedAtTop(data: ReleasercData): Unsupported[] {
  const known = [...Object.keys(releasercSchema.shape), '$schema'];
  return [...unknownKeys(data, known, []), ...unsupportedOptions(data, [])];
}

export function unsupportedPlugin({ name, options, path, optionsPath }: Plugin): Unsupported[] {
  if (name === ANALYZER || name === NOTES_GENERATOR)
    return unknownKeys(options, Object.keys(pluginOptions.shape), optionsPath);
  // goldseal writes the forge's release itself.
  if (FORGE_PLUGIN.test(name)) return unknownKeys(options, [], optionsPath);
  const instead = PLUGIN_ADVICE.find(([pattern]) => pattern.test(name))?.[1] ?? LATER_STEP;
  return [{ path, what: `the plugin ${name}`, instead }];
}

export function unsupportedOptions(options: PluginOptions, at: Path): Unsupported[] {
  const { preset, releaseRules = [], parserOpts = {}, presetConfig = {} } = options;
  const found = [
    ...unknownKeys(parserOpts, ['noteKeywords'], [...at, 'parserOpts'], BY_RULES),
    ...unknownKeys(presetConfig, ['types'], [...at, 'presetConfig'], 'notes link to the forge of the remote'),
  ];
  if (preset && !/^(angular|conventionalcommits)$/i.test(preset)) {
    found.push({ path: [...at, 'preset'], what: `the preset ${preset}`, instead: BY_RULES });
  }
  const path = [...at, 'releaseRules'];
  if (typeof releaseRules === 'string') {
    return [...found, { path, what: `the module ${releaseRules}`, instead: 'write its rules into this file' }];
  }
  const instead = `a rule can match on ${Object.keys(releaseRuleKeys).slice(0, -1).join(', ')}`;
  const rules = releaseRules.flatMap((rule, index) =>
    foreignRuleKeys(rule).map((key) => ({ path: [...path, index], what: `the rule on "${key}"`, instead })),
  );
  return [...found, ...rules];
}

export function foreignRuleKeys(rule: object): string[] {
  return Object.keys(rule).filter((key) => !Object.hasOwn(releaseRuleKeys, key));
}

export function unknownKeys(options: object, known: readonly string[], at: Path, advice?: string): Unsupported[] {
  // A feature that is switched off is one that nobody will miss.
  const used = Object.entries(options).filter(([key, value]) => !known.includes(key) && value !== false);
  return used.map(([key]) => {
    const slipFor = nearest(key, known);
    const general = STEPS.test(key) ? LATER_STEP : slipFor ? `did you mean "${slipFor}"?` : 'it can be removed';
    const instead = advice ?? (Object.hasOwn(OPTION_ADVICE, key) ? OPTION_ADVICE[key] : undefined) ?? general;
    return { path: [...at, key], what: `the option "${key}"`, instead };
  });
}
