import { isTestEvidence, type TestEvidence } from '../../core/test-evidence.ts';
import { type Attestation, type Attestations, PREDICATE_TYPES } from './statement.ts';

export function testsAttestation(evidence: TestEvidence): Attestation {
  return { predicateType: PREDICATE_TYPES.tests[0], predicate: evidence };
}

export function testsOf({ tests }: Attestations): TestEvidence[] {
  return tests.map(({ predicate }) => predicate).filter(isTestEvidence);
}
