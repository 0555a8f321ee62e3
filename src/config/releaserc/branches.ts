import type { BranchRule } from '../schema/versioning.ts';
import type { ReleasercData } from './schema.ts';
import { type Unsupported, unknownKeys } from './unsupported.ts';

const MAINTENANCE_NAME = /\.x$/;

export function branchesOf(data: ReleasercData): { rules: BranchRule[] | undefined; unsupported: Unsupported[] } {
  const key = data.branches === undefined ? 'branch' : 'branches';
  const listed = data[key];
  if (listed === undefined) return { rules: undefined, unsupported: [] };
  const branches = [listed].flat().map((branch) => (typeof branch === 'string' ? { name: branch } : branch));
  return {
    rules: branches.map(ruleOf),
    unsupported: branches.flatMap((branch, index) => [
      ...unknownKeys(branch, ['name', 'prerelease', 'range', 'channel'], [key, index]),
      ...unsupportedIn(branch).map((found) => ({ ...found, path: [key, index] })),
    ]),
  };
}

function ruleOf({ name, prerelease, range }: BranchRule): BranchRule {
  return { name, prerelease: isExpression(prerelease) ? true : prerelease, range };
}

function unsupportedIn(branch: BranchRule & { channel?: unknown }): Omit<Unsupported, 'path'>[] {
  const { name, prerelease, range, channel } = branch;
  if (isExpression(prerelease)) {
    return [{ what: `the expression in "prerelease"`, instead: "the branch's name is used; or write a plain word" }];
  }
  const ownTag = prerelease === true ? name : prerelease;
  if (typeof channel === 'string' && channel !== ownTag && channel !== 'latest' && !MAINTENANCE_NAME.test(channel)) {
    const instead = 'floating tags follow the version: 1.2, 1 and latest, or the ID of a prerelease';
    return [{ what: `the channel "${channel}"`, instead }];
  }
  if (prerelease || range || !/^next(-major)?$/.test(name)) return [];
  return [
    { what: `the channel of ${name}`, instead: 'its releases move "latest" unless you give it "prerelease": true' },
  ];
}

/** semantic-release evaluates these as JavaScript. */
function isExpression(prerelease: BranchRule['prerelease']): boolean {
  return typeof prerelease === 'string' && /\$\{(?!name\})|<%/.test(prerelease);
}
