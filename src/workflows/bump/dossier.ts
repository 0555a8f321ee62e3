import { mapConcurrent } from '../../core/concurrency.ts';
import { messageOf } from '../../core/errors.ts';
import type { System } from '../../sys/system.ts';
import type { Difference, Move, Product, Proposal, Use, Verified } from './product.ts';
import { highestFirst, versionsBetween } from './versions.ts';

/** The uses that go from the same old version to the same new one. */
export interface Change {
  readonly from: Use;
  readonly to: Verified;
  readonly uses: readonly Use[];
  readonly difference: Difference | undefined;
}

/** A job's call of a command that the new image no longer has. */
export interface BrokenCall {
  readonly file: string;
  readonly line: number;
  readonly job: string;
  readonly command: string;
}

/** What a reviewer needs to know about a proposal. */
export interface Dossier {
  readonly changes: readonly Change[];
  readonly notes: readonly { readonly version: string; readonly markdown: string | undefined }[];
  readonly brokenCalls: readonly BrokenCall[];
  /** Why it is not known whether any job breaks. */
  readonly unchecked: string | undefined;
}

const NOTES_AT_ONCE = 4;

/** `root` holds the consumer, still on its old versions. */
export async function compileDossier(system: System, root: string, proposal: Proposal): Promise<Dossier> {
  const { product } = proposal;
  const changes = groupMoves(proposal.moves);
  const notes = await gatherNotes(proposal);
  try {
    const compared = await mapConcurrent(changes, 1, async (change) => ({
      ...change,
      difference: await product.compare?.(change.from, change.to),
    }));
    return {
      changes: compared,
      notes,
      brokenCalls: await findBrokenCalls(system, root, product, compared),
      unchecked: undefined,
    };
  } catch (error) {
    system.signal.throwIfAborted();
    return { changes, notes, brokenCalls: [], unchecked: messageOf(error) };
  }
}

function groupMoves(moves: readonly Move[]): Change[] {
  const changes = new Map<string, Change>();
  for (const { use, to } of moves) {
    const key = `${use.tag} ${use.digest} ${to.version}`;
    changes.set(key, { from: use, to, uses: [...(changes.get(key)?.uses ?? []), use], difference: undefined });
  }
  return [...changes.values()];
}

async function gatherNotes({ product, moves, versions }: Proposal): Promise<Dossier['notes']> {
  const tags = highestFirst([...(await product.versions()), ...versions]);
  const passed = new Map(
    moves.flatMap(({ use, to }) =>
      versionsBetween(use.position, to.version, tags).map((version) => [version, to] as const),
    ),
  );
  const ordered = [...passed].sort(([a], [b]) => tags.indexOf(a) - tags.indexOf(b));
  return mapConcurrent(ordered, NOTES_AT_ONCE, async ([version, to]) => ({
    version,
    markdown: await product.notes(version, to),
  }));
}

async function findBrokenCalls(_system: System, _root: string, { name }: Product, changes: readonly Change[]) {
  const commands = new Set(changes.flatMap(({ difference }) => difference?.droppedCommands ?? []));
  if (commands.size === 0) return [];
  throw new Error(`${name} no longer has ${[...commands].join(', ')}`);
}
