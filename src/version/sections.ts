import type { NotesSection } from '../config/releaserc/schema.ts';
import type { Commit } from './commit.ts';

const DEFAULT_SECTIONS: readonly NotesSection[] = [
  { type: 'feat', section: 'Features' },
  { type: 'fix', section: 'Bug Fixes' },
  { type: 'perf', section: 'Performance Improvements' },
  { type: 'revert', section: 'Reverts' },
  { type: 'chore', scope: 'deps', section: 'Dependencies' },
  { type: 'build', scope: 'deps', section: 'Dependencies' },
];
const OTHER = 'Other Changes';

/** Commits by heading, in the order of the sections. One that asked for the release is listed unless it is hidden by name. */
export function groupBySection(commits: readonly Commit[], configured: readonly NotesSection[] | undefined) {
  const sections = [...(configured ?? []), ...DEFAULT_SECTIONS];
  const groups = new Map<string, Commit[]>([...sections.map(headingOf), OTHER].map((heading) => [heading, []]));
  for (const commit of commits) {
    const { type, scope } = commit.message;
    const match = sections.find((it) => it.type.toLowerCase() === type && (!it.scope || it.scope === scope));
    const isListed = match && configured?.includes(match) ? !match.hidden : commit.bump !== undefined;
    if (isListed) groups.get(match ? headingOf(match) : OTHER)?.push(commit);
  }
  return [...groups].filter(([, listed]) => listed.length > 0);
}

function headingOf({ section, type }: NotesSection): string {
  return section ?? type;
}
