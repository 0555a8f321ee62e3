import { posix } from 'node:path';
import { attributeOf, type HclBlock, type HclFile } from '../syntax/hcl.ts';
import type { Place } from '../syntax/shell/source.ts';
import { moduleCalls, requiredProviders } from '../syntax/terraform.ts';
import type { Finding } from './finding.ts';

export const LOCK_FILE = '.terraform.lock.hcl';

/** The parsed files of a repository, by folder. */
export interface Configurations {
  codeIn(folder: string): Promise<readonly HclFile[]>;
  lockIn(folder: string): Promise<HclFile | 'missing' | 'unreadable'>;
  /** The folders that the config names as stacks. */
  readonly stacks: readonly string[];
}

interface Need extends Place {
  readonly source: string;
}

const SAMPLES = /(^|\/)(examples?|tests?|testdata|fixtures?)(\/|$)/i;
// OpenTofu and Terraform each fill in their own.
const DEFAULT_HOST = /^registry\.(terraform\.io|opentofu\.org)\//;

/** A module that is only called by others is never initialised, so it needs no lock file. */
export async function providerFindings(folders: readonly string[], configurations: Configurations): Promise<Finding[]> {
  const codes = await Promise.all(folders.map(configurations.codeIn));
  const called = new Set(codes.flat().flatMap(localModules));
  const findings: Finding[] = [];
  for (const [index, folder] of folders.entries()) {
    const lock = await configurations.lockIn(folder);
    const looksLikeRoot = !called.has(folder) && !SAMPLES.test(folder) && codes[index]?.some(configuresRun);
    if (lock === 'unreadable' || (lock === 'missing' && !looksLikeRoot && !configurations.stacks.includes(folder)))
      continue;
    const locked = lock === 'missing' ? [] : lock.blocks.map(({ labels }) => addressOf(labels[0] ?? ''));
    const path = posix.join(folder, LOCK_FILE);
    const problem = lock === 'missing' ? `is not locked: ${path} is not committed` : `is missing from ${path}`;
    for (const { source, file, line } of await needsOf(folder, configurations)) {
      if (locked.includes(source)) continue;
      findings.push({ rule: 'unlocked-provider', file, line, message: `provider ${source} ${problem}` });
    }
  }
  return findings;
}

/** Each provider once, for a folder and the local modules that it calls. */
async function needsOf(root: string, { codeIn }: Configurations): Promise<Need[]> {
  const needs = new Map<string, Need>();
  const folders = new Set([root]);
  for (const folder of folders) {
    const code = await codeIn(folder);
    for (const need of ownNeeds(code)) needs.set(need.source, needs.get(need.source) ?? need);
    for (const called of code.flatMap(localModules)) folders.add(called);
  }
  return [...needs.values()].filter(({ source }) => !/^(hashicorp|terraform\.io\/builtin)\/terraform$/.test(source));
}

// https://opentofu.org/docs/language/providers/requirements/#local-names
function ownNeeds(code: readonly HclFile[]): Need[] {
  const declared = code.flatMap((hcl) => requiredProviders(hcl).map((it) => ({ ...it, file: hcl.name })));
  const implied = code.flatMap(({ name: file, blocks }) =>
    blocks.flatMap((block) => {
      const name = providerOf(block);
      const isImplied = name !== undefined && !declared.some((provider) => provider.name === name);
      return isImplied ? [{ file, line: block.line, source: `hashicorp/${name}` }] : [];
    }),
  );
  return [...declared, ...implied].map(({ file, line, source }) => ({ file, line, source: addressOf(source) }));
}

function providerOf(block: HclBlock): string | undefined {
  if (block.type === 'provider') return block.labels[0];
  if (!/^(resource|data|ephemeral)$/.test(block.type)) return undefined;
  const chosen = attributeOf(block, 'provider');
  return chosen && 'text' in chosen ? /^[\w-]+/.exec(chosen.text)?.[0] : block.labels[0]?.split('_')[0];
}

function configuresRun({ blocks }: HclFile): boolean {
  const hasState = (block: HclBlock) => block.blocks.some(({ type }) => type === 'backend' || type === 'cloud');
  return blocks.some((block) => block.type === 'provider' || (block.type === 'terraform' && hasState(block)));
}

function localModules(file: HclFile): string[] {
  return moduleCalls(file).flatMap(({ kind, source }) =>
    kind === 'local' && source ? [posix.join(posix.dirname(file.name), source.text, '.').replace(/\/$/, '')] : [],
  );
}

function addressOf(source: string): string {
  const address = source.toLowerCase().replace(DEFAULT_HOST, '');
  return address.includes('/') ? address : `hashicorp/${address}`;
}
