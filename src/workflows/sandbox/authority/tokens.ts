import { verify } from 'node:crypto';
import { isRecord, tryParseJson } from '../../../core/data.ts';
import { createKey } from './keys.ts';

export type Claims = Readonly<Record<string, unknown>>;

/** Stands in for every CI system's OpenID provider. */
export interface TokenIssuer {
  /** Lasts a day and is meant for Sigstore, unless `claims` say otherwise. */
  mint(claims: Claims): string;
  /** Throws unless the token was minted here, for Sigstore, and is still good. */
  check(token: string): Claims;
  issuers(): string[];
}

export function createTokenIssuer(): TokenIssuer {
  const key = createKey();
  const issuers = new Set<string>();
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');
  return {
    issuers: () => [...issuers],
    mint(claims) {
      const iat = Math.floor(Date.now() / 1000);
      const signed = `${encode({ alg: 'ES256', typ: 'JWT' })}.${encode({ aud: 'sigstore', iat, exp: iat + 86_400, ...claims })}`;
      issuers.add(String(claims.iss));
      return `${signed}.${key.sign(signed, 'ieee-p1363').toString('base64url')}`;
    },
    check(token) {
      const [header, payload = '', signature = ''] = token.split('.');
      const verifier = { key: key.publicKey, dsaEncoding: 'ieee-p1363' } as const;
      const genuine = verify(
        'sha256',
        Buffer.from(`${header}.${payload}`),
        verifier,
        Buffer.from(signature, 'base64url'),
      );
      const claims = tryParseJson(Buffer.from(payload, 'base64url').toString());
      if (!genuine || !isRecord(claims)) throw new Error('the identity token is not from this sandbox');
      if (![claims.aud].flat().includes('sigstore')) throw new Error('the identity token is not meant for sigstore');
      if (Number(claims.exp) * 1000 < Date.now()) throw new Error('the identity token has expired');
      return claims;
    },
  };
}

/** What Fulcio puts in a certificate: https://github.com/sigstore/fulcio/blob/main/config/identity/config.yaml */
export function certifiedFacts(claims: Claims) {
  const issuer = String(claims.iss);
  const commit = String(claims.sha);
  if (claims.job_workflow_ref) {
    const repository = `https://github.com/${claims.repository}`;
    const run = `${repository}/actions/runs/${claims.run_id}/attempts/${claims.run_attempt}`;
    const identity = `https://github.com/${claims.job_workflow_ref}`;
    return { identity, issuer, repository, commit, ref: String(claims.ref), trigger: String(claims.event_name), run };
  }
  const repository = `${issuer}/${claims.project_path}`;
  const ref = `refs/${claims.ref_type === 'tag' ? 'tags' : 'heads'}/${claims.ref}`;
  const [trigger, run] = [String(claims.pipeline_source), `${repository}/-/jobs/${claims.job_id}`];
  return { identity: `https://${claims.ci_config_ref_uri}`, issuer, repository, commit, ref, trigger, run };
}
