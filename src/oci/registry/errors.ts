// https://github.com/opencontainers/distribution-spec/blob/main/spec.md#error-codes
import { isRecord, tryParseJson } from '../../core/data.ts';
import { UnfinishedError } from '../../core/errors.ts';
import type { HttpResponse } from '../../sys/http.ts';
import { delayAfterError } from '../../sys/http-retry.ts';

export interface Attempted {
  /** Completes "could not …". */
  readonly action: string;
  readonly where: string;
  /** Where the credentials that were sent came from. */
  readonly source: string | undefined;
}

const MOST_SHOWN = 500;
// No status or code stands for this: each registry has its own words.
const IMMUTABLE = /immutab|cannot be (overwritten|updated)|does not allow updating/i;

export function registryError(response: HttpResponse, { action, where, source }: Attempted): UnfinishedError {
  const { status } = response;
  const details = complaintIn(response);
  const failure = (code: Uppercase<string>, cause: string, hint?: string) =>
    new UnfinishedError(code, `could not ${action}: ${cause} (HTTP ${status})`, { where, details, hint });
  if (status < 500 && IMMUTABLE.test(details ?? '')) {
    const hint = 'Make only full versions immutable: floating, cache and sha256-* tags have to move.';
    return failure('TAG_IMMUTABLE', 'the tag is immutable', hint);
  }
  if (status === 401 || status === 403) {
    const hint = source
      ? 'Check the name, and that these credentials are current and have the right. DOCKER_AUTH_CONFIG overrides "docker login", which overrides the CI job\'s own.'
      : 'Check the name, and run "docker login" or set DOCKER_AUTH_CONFIG.';
    return failure(
      'REGISTRY_DENIED',
      `access is denied ${source ? `to the credentials from ${source}` : 'without credentials'}`,
      hint,
    );
  }
  if (status === 429) {
    const after = response.header('retry-after');
    const hint = `Run the same command again later${after ? ` (Retry-After: ${after})` : ''}.`;
    return failure('REGISTRY_THROTTLED', 'the rate limit is used up', hint);
  }
  if (status === 413) {
    return failure('REGISTRY_ERROR', 'it is too large', 'Raise the limit of the registry, or of the proxy before it.');
  }
  if (status === 507) return failure('REGISTRY_ERROR', "the registry's storage is full", 'Free some space there.');
  return status >= 500
    ? failure('REGISTRY_ERROR', 'the registry keeps failing', 'Run the same command again once it is back.')
    : failure('REGISTRY_ERROR', 'the registry refused');
}

/** A blob seems missing for a moment on replicated storage, and while another job writes the same one. */
export function isUnsettled(response: HttpResponse): boolean {
  return /BLOB_UNKNOWN|DIGEST_INVALID/.test(complaintIn(response) ?? '');
}

/** For a write that the HTTP layer must not repeat by itself: the time to wait before starting over, or it throws. */
export function delayAfterLoss(error: unknown, attempt: number): number {
  const delay = error instanceof Error ? delayAfterError(error.cause, attempt, true) : undefined;
  if (delay === undefined) throw error;
  return delay;
}

/** What the registry said. Proxies answer with web pages, of which the text is kept. */
export function complaintIn({ body }: HttpResponse): string | undefined {
  const text = body.toString();
  const json = tryParseJson(text);
  const errors = isRecord(json) && Array.isArray(json.errors) ? json.errors.filter(isRecord) : [];
  const lines = errors.map(({ code, message, detail }) =>
    [code, message, detail].filter((part) => part && typeof part === 'string').join(': '),
  );
  const prose = () => text.slice(0, 20 * MOST_SHOWN).replace(/(<[^<>]*>|\s)+/g, ' ');
  return (lines.join('\n') || prose()).trim().slice(0, MOST_SHOWN) || undefined;
}
