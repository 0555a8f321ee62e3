import { X509Certificate } from 'node:crypto';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import type { Environment } from '../core/ci.ts';
import { UsageError } from '../core/errors.ts';
import { decodeText, exists, readBytes, SCANNED_FILE_LIMIT } from './files.ts';

// Where update-ca-certificates and update-ca-trust write. Node alone would not look there; git and Docker do.
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node's own certificate authorities, the system's, and those that the environment names. */
export async function trustedAuthorities(env: Environment): Promise<SecureContext> {
  const certificates = [...rootCertificates];
  if (env.SSL_CERT_FILE) certificates.push(...(await certificatesIn(env.SSL_CERT_FILE, 'SSL_CERT_FILE')));
  // These are set for other programs, and often inherited by a container that lacks the file.
  const optional = [env.NODE_EXTRA_CA_CERTS, env.CI_SERVER_TLS_CA_FILE, ...(env.SSL_CERT_FILE ? [] : SYSTEM_BUNDLES)];
  for (const path of new Set(optional)) {
    if (path && (await exists(path).catch(() => false))) certificates.push(...(await certificatesIn(path)));
  }
  // Parsing them is the slow part of the first connection, and the bundles overlap.
  const distinct = new Map(certificates.map((pem) => [pem.replace(/\s/g, ''), pem]));
  return createSecureContext({ ca: [...distinct.values()] });
}

/** Takes PEM, or the binary form that Windows exports. With `variable`, a file without a certificate is an error. */
async function certificatesIn(path: string, variable?: string): Promise<string[]> {
  const where = variable ? `${path} (${variable})` : path;
  const bytes = await readBytes(path, { limit: SCANNED_FILE_LIMIT, shownAs: where });
  const blocks = decodeText(bytes).match(PEM_CERTIFICATE);
  if (blocks) return blocks.map((block) => block.replace(/\s*[\r\n]\s*/g, '\n'));
  try {
    return [new X509Certificate(bytes).toString()];
  } catch (cause) {
    if (!variable) return [];
    throw new UsageError('CA_INVALID', 'the file holds no certificate', { where, cause });
  }
}
