import { loadConfig } from '../../config/load.ts';
import { tryParseJson } from '../../core/data.ts';
import { digestOf } from '../../core/digest.ts';
import { MIB } from '../../core/text.ts';
import { readBytes, readText } from '../../sys/files.ts';
import { noPolicy, type PolicyFlags, policyOfFlags } from '../../trust/flag-policy.ts';
import { describeSignatory } from '../../trust/signatory.ts';
import { describeSource } from '../../trust/source.ts';
import { openVerifier } from '../../trust/verify/verifier.ts';
import { type Define, withExamples } from '../command.ts';
import { withPolicyFlags } from '../policy-flags.ts';

const ARTIFACT_LIMIT = 1024 * MIB;
const BUNDLE_LIMIT = 16 * MIB;

export const define: Define = (command, handle) => {
  command.argument('<artifact>', 'the file that was signed').requiredOption('--bundle <file>', 'its Sigstore bundle');
  withExamples(
    withPolicyFlags(command),
    'goldseal verify-blob --bundle tool.sigstore.json --key cosign.pub tool.tar.gz',
    'goldseal verify-blob --bundle tool.sigstore.json --certificate-identity ID --certificate-oidc-issuer URL tool.tar.gz',
  );
  handle<PolicyFlags & { bundle: string }>(command, async ({ system, cwd, args: [artifact = ''], flags }) => {
    const file = await loadConfig(system, cwd);
    const policy = await policyOfFlags(system, file, flags);
    if (!policy) throw noPolicy();
    const bundle = tryParseJson(await readText(flags.bundle, { limit: BUNDLE_LIMIT }));
    const bytes = await readBytes(artifact, { limit: ARTIFACT_LIMIT });
    const { signer, root } = await openVerifier(system, file).verifyBlob(bytes, bundle, policy, flags.bundle);
    const trustedRoot = root ? describeSource(root) : null;
    if (trustedRoot) system.report.note(`Trusted root: ${trustedRoot}`);
    return {
      json: { artifact, digest: digestOf(bytes), signer, trustedRoot },
      text: `${artifact} is signed by ${describeSignatory(signer)}`,
    };
  });
};
