import * as z from 'zod';
import { oneOrMany } from '../schema/common.ts';
import { branchKeys, releaseRuleKeys } from '../schema/versioning.ts';

// Unknown keys are let through, to be named in warnings: the file is another tool's.
// https://semantic-release.gitbook.io/semantic-release/usage/configuration

const branch = z.looseObject({ ...branchKeys, channel: z.unknown().optional() });

const releaseRule = z.looseObject({
  ...releaseRuleKeys,
  scope: releaseRuleKeys.scope.nullable().transform((scope) => (scope === null ? '' : scope)),
  release: releaseRuleKeys.release.nullable().transform((release) => release ?? false),
});

const section = z.object({
  type: z.string(),
  scope: z.string().optional(),
  section: z.string().optional(),
  hidden: z.boolean().optional(),
});

/** semantic-release hands its top-level options to every plugin, so these may stand in either place. */
export const pluginOptions = z.looseObject({
  preset: z.string().optional(),
  releaseRules: z.union([z.array(releaseRule), z.string()]).optional(),
  parserOpts: z.looseObject({ noteKeywords: oneOrMany(z.string().min(1)).optional() }).optional(),
  presetConfig: z.looseObject({ types: z.array(section).optional() }).optional(),
});

export const plugin = z.union([
  z.string(),
  z.tuple([z.string(), z.looseObject({}).optional()]),
  z.looseObject({ path: z.string() }),
]);

const branches = z.union([branchKeys.name, branch, z.array(z.union([branchKeys.name, branch])).min(1)]);

export const releasercSchema = pluginOptions.extend({
  branches: branches.optional(),
  branch: branches.optional(),
  tagFormat: z.string().optional(),
  plugins: z.union([z.string(), z.array(plugin)]).optional(),
});

export type ReleasercData = z.output<typeof releasercSchema>;
export type PluginOptions = z.output<typeof pluginOptions>;
export type NotesSection = z.output<typeof section>;
