import type { Command } from 'commander';
import { repeated } from './command.ts';

/** cosign's names, where it has them. */
export function withPolicyFlags(command: Command): Command {
  return command
    .option('--certificate-identity <identity>', "the signer's exact identity; may be repeated", repeated)
    .option('--certificate-identity-regexp <pattern>', 'a regular expression that the whole identity must match')
    .option('--certificate-oidc-issuer <url>', "the issuer of the signer's token")
    .option('--certificate-repository <url>', 'the source repository whose job signed')
    .option('--certificate-ref <ref>', 'the git ref that the job ran on; may be repeated', repeated)
    .option('--key <file>', 'a public key, as a file or env:NAME; may be repeated', repeated)
    .option('--trusted-root <file>', 'a Sigstore trusted root, or "public"');
}
