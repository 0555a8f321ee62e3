import type { ConfigFile } from '../../config/load.ts';
import { ATTESTATION_KINDS, type AttestationKind } from '../../config/schema/trust.ts';
import { findRule, type RuleMatch } from '../../config/trust-rules.ts';
import { allFinished, memoize } from '../../core/concurrency.ts';
import type { Digest } from '../../core/digest.ts';
import { RefusalError, UsageError } from '../../core/errors.ts';
import { canonicalName, formatReference, type PinnedReference, type Reference } from '../../core/reference.ts';
import { openRegistries, type Registries } from '../../oci/registry/registries.ts';
import type { System } from '../../sys/system.ts';
import { type ReleaseClaim, releasesOf } from '../../trust/attestations/release.ts';
import type { Attestations } from '../../trust/attestations/statement.ts';
import { POLICY_FLAGS_HINT, type PolicyFlags, policyOfFlags } from '../../trust/flag-policy.ts';
import { policyOfRule } from '../../trust/policy.ts';
import type { Signatory } from '../../trust/signatory.ts';
import type { Source } from '../../trust/source.ts';
import { assertNotWithdrawn, holdAgainstReleases } from '../../trust/verify/release-terms.ts';
import { openVerifier } from '../../trust/verify/verifier.ts';

export interface GateOptions extends PolicyFlags {
  /** Besides what the rules demand. */
  readonly require?: readonly AttestationKind[] | undefined;
  /** Attestations that are returned where there are any. All unless given; fewer are quicker. */
  readonly read?: readonly AttestationKind[] | undefined;
  /** For a command that has opened them already. */
  readonly registries?: Registries | undefined;
}

export interface Passed {
  readonly reference: PinnedReference;
  /** None where a rule lets the image pass by name. */
  readonly signer: Signatory | undefined;
  /** Where the policy came from: `flags`, or the rule's place. */
  readonly policy: string;
  readonly root: Source | undefined;
  /** The release that the reference stands for, where one was demanded. */
  readonly release: ReleaseClaim | undefined;
  readonly attestations: Attestations;
}

/** Decides, by flags or else by the config's trust rules, whether an image may be used. */
export interface Gate {
  /** Whether the image must be signed. False also where a rule lets it pass by name. */
  covers(name: string): boolean;
  /** Throws a RefusalError unless the image passes. Where the reference has a digest, that is what is checked. */
  verify(reference: Reference): Promise<Passed>;
  /** Throws where there are neither flags nor rules. */
  assertHasPolicy(): void;
}

const UNSIGNED = {
  signer: undefined,
  root: undefined,
  attestations: { release: [], provenance: [], sbom: [], tests: [] },
};

export async function openGate(system: System, file: ConfigFile, options: GateOptions = {}): Promise<Gate> {
  const { require: demanded = [], read = ATTESTATION_KINDS } = options;
  const { registries = openRegistries(system, { insecure: file.config.insecureRegistries }) } = options;
  const verifier = openVerifier(system, file);
  const flagPolicy = await policyOfFlags(system, file, options, demanded.includes('release'));
  const rulePolicy = memoize((index: number) => policyOfRule(system, file, index, options));
  const ruleFor = (name: string) => (flagPolicy ? undefined : findRule(file.config.trust, name));

  async function resolve({ name, tag, digest }: Reference): Promise<Digest> {
    const found = await registries.repository(name).resolve(digest ?? tag ?? 'latest');
    if (found) return digest ?? found.digest;
    throw new RefusalError('IMAGE_NOT_FOUND', 'the registry has no such image', {
      where: formatReference({ name, tag, digest }),
    });
  }

  async function verify(written: Reference): Promise<Passed> {
    const match = ruleFor(written.name);
    const policy = flagPolicy ?? (match && (await rulePolicy(match.index)));
    if (!policy) throw noRule(file, written);
    const require = [...new Set([...demanded, ...demandsOf(match)])];
    const isRelease = require.includes('release');
    const check = async (digest: Digest) => {
      if (match?.rule.unsigned) return UNSIGNED;
      return verifier.verifyImage(registries.repository(written.name), digest, policy, {
        require,
        read,
        platforms: isRelease,
      });
    };
    // A signature can outlive its image, so even a digest is looked up; but nothing waits for that.
    const resolved = resolve(written);
    const [digest, verified] = await allFinished([
      resolved,
      written.digest ? check(written.digest) : resolved.then(check),
    ]);
    const reference = { name: written.name, tag: written.tag ?? (written.digest ? undefined : 'latest'), digest };
    const claims = isRelease && verified.signer ? releasesOf(verified.attestations) : undefined;
    const releases = claims ? holdAgainstReleases(reference, claims, match && originalOf(written.name, match)) : [];
    if (match) assertNotWithdrawn(reference, claims ?? [], match.rule, policy.origin);
    return { ...verified, reference, policy: policy.origin, release: releases[0] };
  }

  const verifyOnce = memoize((key: string) => verify(JSON.parse(key)));
  return {
    covers: (name) => flagPolicy !== undefined || ruleFor(name)?.rule.unsigned === false,
    verify: ({ name, tag, digest }) => verifyOnce(JSON.stringify({ name, tag, digest })),
    assertHasPolicy() {
      if (flagPolicy || file.config.trust.length > 0) return;
      throw new UsageError('NO_POLICY', 'nothing says whose signature to accept', {
        hint: `${POLICY_FLAGS_HINT} Or add a "trust" rule to goldseal.yaml.`,
      });
    },
  };
}

function demandsOf(match: RuleMatch | undefined): readonly AttestationKind[] {
  if (!match) return [];
  return match.rule.release ? ['release', ...match.rule.require] : match.rule.require;
}

function originalOf(name: string, { rule, base }: RuleMatch): string | undefined {
  const rest = canonicalName(name).slice(base.length);
  return rule.mirrorOf && `${rule.mirrorOf}${base ? '' : '/'}${rest}`;
}

function noRule(file: ConfigFile, reference: Reference): RefusalError {
  return new RefusalError('NO_TRUST_RULE', 'no trust rule covers this image', {
    where: formatReference(reference),
    hint: `Add a rule to ${file.file ?? 'goldseal.yaml'} with "images: ${canonicalName(reference.name)}" and its signer, or "unsigned: true".`,
  });
}
