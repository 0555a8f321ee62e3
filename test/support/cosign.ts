import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { exec, mustExec } from './cli.ts';
import { tempFolder } from './files.ts';
import { tool, toolEnv } from './tools.ts';

const pem = (label, base64) =>
  `-----BEGIN ${label}-----\n${base64.replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;

/**
 * Real cosign 3 and 2, told of `sigstore` (from `startSigstore`) in every way that each understands: by default they
 * would contact the public one. `signing` and `verifying` give a command with its flags, for `job` or for a key.
 */
export function cosignFor(sigstore, job, extraEnv = {}) {
  const { tlogs, ctlogs, certificateAuthorities } = JSON.parse(readFileSync(sigstore.root, 'utf8'));
  const folder = tempFolder({
    'root.pem': pem('CERTIFICATE', certificateAuthorities[0].certChain.certificates[0].rawBytes),
    'rekor.pub': pem('PUBLIC KEY', tlogs[0].publicKey.rawBytes),
    'ct.pub': pem('PUBLIC KEY', ctlogs[0].publicKey.rawBytes),
  });
  const legacyEnv = {
    SIGSTORE_ROOT_FILE: join(folder, 'root.pem'),
    SIGSTORE_REKOR_PUBLIC_KEY: join(folder, 'rekor.pub'),
    SIGSTORE_CT_LOG_PUBLIC_KEY_FILE: join(folder, 'ct.pub'),
  };
  // Should a flag be missed, cosign fails at this proxy, which is the authority itself, and reaches no other host.
  const fence = { HTTPS_PROXY: sigstore.url, HTTP_PROXY: sigstore.url, NO_PROXY: '', no_proxy: '', HOME: folder };
  const options = { env: { ...toolEnv(), ...legacyEnv, ...fence, ...extraEnv } };
  const program = (version) => tool(version === 3 ? 'cosign' : 'cosign2');
  const root = ['--trusted-root', sigstore.root];

  function signing(version, format, command, key) {
    const who = key ? ['--key', key] : ['--identity-token', job.env.SIGSTORE_ID_TOKEN];
    const common = [command, '--yes', '--oidc-disable-ambient-providers', ...who];
    if (format === 'bundle') return [...common, ...root, '--signing-config', sigstore.signingConfig];
    const urls = ['--fulcio-url', '--rekor-url', '--oidc-issuer'].flatMap((flag) => [flag, sigstore.url]);
    return [...common, ...urls, ...(version === 3 ? ['--new-bundle-format=false', '--use-signing-config=false'] : [])];
  }

  function verifying(version, format, command, key) {
    const who = key
      ? ['--key', key]
      : ['--certificate-identity', job.identity, '--certificate-oidc-issuer', job.issuer];
    if (version === 3) return [command, ...who, ...root, '--rekor-url', sigstore.url];
    return [
      command,
      ...who,
      '--rekor-url',
      sigstore.url,
      ...(format === 'bundle' ? [...root, '--new-bundle-format'] : []),
    ];
  }

  return {
    env: options.env,
    signing,
    verifying,
    run: (version, args) => exec(program(version), args, options),
    must: (version, args) => mustExec(program(version), args, options),
  };
}
