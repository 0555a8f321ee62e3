import type { ReleaseRule } from '../config/schema/versioning.ts';
import type { LoggedCommit } from '../git/log.ts';
import { createMessageParser, type Message } from './message.ts';
import { findNearMiss, type NearMiss } from './near-miss.ts';
import { isSkipped, judge, type Verdict } from './rules.ts';

/** A commit, and what it asks of the next version. */
export interface Commit extends Omit<LoggedCommit, 'body'>, Verdict {
  readonly message: Message;
  readonly nearMiss: NearMiss | undefined;
  /** Taken back before it was ever released, or the revert that did so. */
  readonly isCancelled: boolean;
}

export interface CommitRules {
  readonly releaseRules: readonly ReleaseRule[];
  readonly breakingKeywords: readonly string[];
}

export function createCommitReader({ releaseRules, breakingKeywords }: CommitRules): (logged: LoggedCommit) => Commit {
  const parse = createMessageParser(breakingKeywords);
  const bumpOf = (line: string) => judge(releaseRules, parse(line, ''), line, '').bump;
  return ({ hash, isMerge, subject, body, files }) => {
    const message = parse(subject, body);
    const { bump, reason } = judge(releaseRules, message, subject, body);
    const nearMiss = isSkipped(subject, body) ? undefined : findNearMiss({ subject, body, message, bump }, bumpOf);
    return { hash, isMerge, subject, files, message, bump, reason, nearMiss, isCancelled: false };
  };
}

export function shortHash(hash: string): string {
  return hash.slice(0, 7);
}
