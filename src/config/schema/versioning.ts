import * as z from 'zod';

export const branchKeys = {
  name: z.string().min(1).describe("The branch's name, or a glob"),
  prerelease: z
    .union([z.boolean(), z.string().min(1)])
    .optional()
    .describe("Release 1.2.0-ID.1 and so on; true takes the branch's name for the ID"),
  range: z
    .string()
    .regex(/^\d+(\.\d+|\.x)?\.x$/, 'a range is written 1.x or 1.2.x')
    .optional()
    .describe("Release only versions in this range; by default read from the end of the branch's name"),
};

export const releaseRuleKeys = {
  type: z.string().min(1).optional().describe("The commit's type, or a glob"),
  scope: z.string().optional().describe('Its scope, or a glob; "" matches a commit without one'),
  subject: z.string().min(1).optional().describe('A glob for what follows the colon'),
  header: z.string().min(1).optional().describe('A glob for the whole first line'),
  message: z.string().min(1).optional().describe('A glob for the whole message'),
  breaking: z.boolean().optional().describe('Match only breaking changes'),
  revert: z.boolean().optional().describe('Match only reverts'),
  release: z.literal(['patch', 'minor', 'major', false]).describe('What a matching commit asks for'),
};

const branchRule = z.strictObject(branchKeys);
const releaseRule = z.strictObject(releaseRuleKeys);

/** The top-level keys that decide versions. Each wins over its namesake in `.releaserc`. */
export const versioningKeys = {
  branches: z
    .array(z.union([branchKeys.name, branchRule]).transform(asBranchRule))
    .min(1)
    .optional()
    .describe('Release branches; by default main, master, N.x, N.N.x, beta and alpha'),
  releaseRules: z.array(releaseRule).optional().describe('What commits ask for, ahead of the defaults'),
};

export type BranchRule = z.output<typeof branchRule>;
export type ReleaseRule = z.output<typeof releaseRule>;

function asBranchRule(branch: string | BranchRule): BranchRule {
  return typeof branch === 'string' ? { name: branch } : branch;
}
