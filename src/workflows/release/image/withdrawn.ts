import type { Project } from '../../../config/project.ts';
import { findRule } from '../../../config/trust-rules.ts';
import type { Repository } from '../../../oci/registry/repository.ts';
import { withdrawal } from '../../../trust/verify/release-terms.ts';
import type { Release } from '../../../version/release.ts';

/** What this project's own trust rules refuse is not finished, not built on, and holds no floating tag. */
export function isWithdrawn({ config }: Project, { name }: Repository, { version, record }: Release): boolean {
  const rule = findRule(config.trust, name)?.rule;
  const digest = record?.digest;
  return Boolean(rule && digest && withdrawal({ name, digest }, version, rule));
}
