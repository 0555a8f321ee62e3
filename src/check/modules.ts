import type { HclFile } from '../syntax/hcl.ts';
import { type ModuleCall, moduleCalls } from '../syntax/terraform.ts';
import type { Finding } from './finding.ts';

const EXACT_VERSION = /^\s*=?\s*v?\d+(\.\d+){0,2}([-+][\w.+-]+)?\s*$/;
const COMMIT = /^[0-9a-f]{7,64}$/;
const VERSION_TAG = /^(refs\/)?tags\/|^v?\d+\.\d+$|\d+\.\d+\.\d+|^v?\d{4}-?\d\d-?\d\d/;
const BRANCH = /^(refs\/heads|heads|origin|feat|feature|fix|hotfix|bugfix|release|releases|renovate)\//;

/** Without asking the remote, a ref is told from a branch by its looks alone. */
export function moduleFindings(file: HclFile): Finding[] {
  return moduleCalls(file).flatMap((call): Finding[] => {
    const problem = problemOf(call);
    if (!problem) return [];
    const [source, version] = [call.source, call.version].map((it) => (it ? file.lineAt(it.start) : undefined));
    const related = [call.line, source ?? call.line].map((line) => ({ file: file.name, line }));
    const line = version ?? source ?? call.line;
    return [{ rule: 'unpinned-module', file: file.name, line, message: `module ${call.name} ${problem}`, related }];
  });
}

function problemOf({ kind, version, ref }: ModuleCall): string | undefined {
  if (kind === 'registry') {
    if (!version) return 'has no exact version';
    return EXACT_VERSION.test(version.text) ? undefined : `has no exact version, but the range "${version.text}"`;
  }
  if (kind !== 'git') return undefined;
  if (!ref) return 'follows the default branch: its source has no ?ref=';
  const isFixed = COMMIT.test(ref.text) || (VERSION_TAG.test(ref.text) && !BRANCH.test(ref.text));
  return isFixed ? undefined : `follows the branch ${ref.text}; name a version's tag or a commit`;
}
