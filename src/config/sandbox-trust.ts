import type { Environment } from '../core/ci.ts';
import { isLoopback, isRepositoryName } from '../core/reference.ts';
import { sandboxOf } from '../core/sandbox.ts';
import type { Config } from './schema/config.ts';
import { PUBLIC_SIGSTORE, type TrustRule, trustRuleSchema } from './schema/trust.ts';
import { canonicalPattern, findRule } from './trust-rules.ts';

/** A host that cannot exist (RFC 2606), so that no real rule names it. */
export const SANDBOX_ISSUER = 'https://goldseal.invalid';

/**
 * In the sandbox its authority signs, and vouches for the images in its registry. Rules for other images, and
 * `signing.trustedRoot`, stay as they were reviewed: pretending to be in a sandbox must not open the gate for them.
 */
export function sandboxTrust(
  config: Config,
  env: Environment,
  originalRegistry: string | undefined,
): Pick<Config, 'signing' | 'trust'> {
  const registry = sandboxOf(env)?.registry ?? '';
  const trustedRoot = env.GOLDSEAL_TRUSTED_ROOT;
  const signing = { ...config.signing, key: undefined, config: env.GOLDSEAL_SIGNING_CONFIG };
  const [host = ''] = registry.split('/');
  // Such a rule was written inside the sandbox, to try that very rule.
  const namesSandbox = ({ images, issuer }: TrustRule) =>
    issuer === SANDBOX_ISSUER || (isLoopback(host) && images.some((pattern) => pattern.startsWith(`${host}/`)));
  const rootOf = (rule: TrustRule) =>
    (namesSandbox(rule) ? trustedRoot : config.signing.trustedRoot) ?? PUBLIC_SIGSTORE;
  const reviewed = config.trust.map((rule) => ({ ...rule, trustedRoot: rule.trustedRoot ?? rootOf(rule) }));
  // A registry on another machine could be the real one, and a name with the signs of a pattern could match that.
  const isLocal = isLoopback(host) && isRepositoryName(`${registry}/x`);
  const rulesStand = config.trust.some((rule) => namesSandbox(rule) || !isLocal);
  if (rulesStand) return { signing, trust: reviewed };
  const signer = { issuer: env.GOLDSEAL_ISSUER, identity: env.GOLDSEAL_IDENTITY, trustedRoot };
  const own = trustRuleSchema.parse({ images: `${registry}/**`, ...signer });
  const rehearsed = originalRegistry ? rehearsedRules(config.trust, originalRegistry, registry, own) : [];
  return { signing, trust: [...reviewed, ...rehearsed, own] };
}

/** What the config demands of the real registry's images, it demands of their stand-ins. */
function rehearsedRules(rules: readonly TrustRule[], original: string, registry: string, own: TrustRule): TrustRule[] {
  const prefix = canonicalPattern(`${original}/**`).slice(0, -'**'.length);
  const standIn = ({ require, minVersion, deny }: TrustRule, images: string[]) => ({
    ...own,
    images,
    require,
    minVersion,
    deny,
  });
  const narrow = rules.flatMap((rule) => {
    const inside = rule.images.map(canonicalPattern).filter((pattern) => pattern.startsWith(prefix));
    return inside.map((pattern) => standIn(rule, [`${registry}/${pattern.slice(prefix.length)}`]));
  });
  const wide = findRule(rules, `${prefix}any`);
  return wide ? [...narrow, standIn(wide.rule, own.images)] : narrow;
}
