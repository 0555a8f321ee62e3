import { isDeepStrictEqual } from 'node:util';
import { RefusalError, UsageError } from '../../core/errors.ts';
import { MIB } from '../../core/text.ts';
import { exists, readText } from '../../sys/files.ts';
import { parseSeal, planRefusal, type Seal, type Statement } from '../../terraform/seal.ts';
import type { Setup } from './session.ts';
import type { Stack } from './stack.ts';

const PLAN_LIMIT = 256 * MIB;

const NAMES: Readonly<Record<keyof Setup['identity'], string>> = {
  stack: 'stack',
  commit: 'commit',
  state: 'state',
  tool: 'version of the tool',
  lockFile: 'lock file',
};

export async function readSeal({ unit }: Stack, file: string, where: string): Promise<Seal> {
  if (await exists(file)) return parseSeal(await readText(file, { shownAs: where, limit: PLAN_LIMIT }), where);
  throw new UsageError('PLAN_MISSING', 'there is no plan to apply', {
    where,
    hint: `Run "goldseal infra plan ${unit.name}", and hand this file to the apply job. An applied plan is deleted.`,
  });
}

export async function assertOurs({ trust }: Stack, seal: Seal, where: string): Promise<void> {
  const { verifier, policy } = await trust();
  try {
    await verifier.verifyBlob(seal.signed, seal.bundle, policy);
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    const [code, problem] =
      error.code === 'SUBJECT_MISMATCH'
        ? (['PLAN_ALTERED', 'the plan was altered after it was sealed'] as const)
        : (['PLAN_UNTRUSTED', "the plan was not signed by this project's release identity"] as const);
    throw planRefusal(code, problem, where, [error.message, error.hint].filter(Boolean).join('\n'));
  }
}

export function assertMadeFor(statement: Statement, { identity }: Setup, where: string): void {
  const show = (value: Statement[keyof typeof NAMES]) =>
    typeof value === 'string' ? value : value ? `${value.name} ${value.version}` : 'none';
  for (const [key, name] of Object.entries(NAMES) as [keyof typeof NAMES, string][]) {
    if (isDeepStrictEqual(statement[key], identity[key])) continue;
    const message = `the plan is for another ${name}: ${show(statement[key])}, not ${show(identity[key])}`;
    throw planRefusal('PLAN_MISMATCH', message, where);
  }
}

export function assertCurrent({ createdAt }: Statement, { unit, unitPlan }: Stack, where: string): void {
  if (unitPlan.supersededBy) {
    throw planRefusal('PLAN_STALE', `the plan is stale: ${unitPlan.supersededBy.tag} applied a later commit`, where);
  }
  if (Date.now() - Date.parse(createdAt) > unit.maxPlanAge.ms) {
    const message = `the plan is too old: it was made at ${createdAt}, and maxPlanAge is ${unit.maxPlanAge.text}`;
    throw planRefusal('PLAN_TOO_OLD', message, where);
  }
}

/** A stack's tag says that it was applied, so one with a version due has not been yet. */
export function assertNeedsApplied({ unit, plan }: Stack): void {
  const pending = plan.units.find(
    ({ unit: needed, last, bump, supersededBy }) =>
      needed.kind === 'stack' && unit.needs.includes(needed.name) && !supersededBy && (bump || !last),
  );
  if (!pending) return;
  const { name } = pending.unit;
  throw new RefusalError('STACK_NEEDS_PENDING', `${unit.name} needs ${name}, which has changes that are not applied`, {
    hint: `Plan and apply ${name} first. This plan stays valid.`,
  });
}
