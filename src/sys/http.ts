import type { Readable } from 'node:stream';
import type { Environment } from '../core/ci.ts';
import { lazy } from '../core/concurrency.ts';
import { tryParseJson } from '../core/data.ts';
import { codeOf, GoldsealError, messageOf, UnfinishedError } from '../core/errors.ts';
import { GOLDSEAL_VERSION } from '../core/package.ts';
import { formatBytes, MIB } from '../core/text.ts';
import type { WriteGuard } from './guard.ts';
import { type Answer, delayAfterAnswer, delayAfterError, pause } from './http-retry.ts';

export interface HttpRequest {
  readonly url: string;
  readonly method?: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'PATCH' | 'DELETE' | undefined;
  /** Names in lower case. Only `accept`, `range` and the content headers follow a redirect to another origin. */
  readonly headers?: Readonly<Record<string, string | undefined>> | undefined;
  /** A stream is given as a function, so that a retry can start it again. */
  readonly body?: string | Uint8Array | (() => Readable) | undefined;
  /** Whether it is safe to send twice. By default all but POST and PATCH are. */
  readonly repeatable?: boolean | undefined;
  /** A POST that changes nothing, such as a token exchange, which the write guard lets through. */
  readonly onlyReads?: boolean | undefined;
  /** Statuses that the caller handles itself: they are neither followed nor retried. */
  readonly finalStatuses?: readonly number[] | undefined;
  /** The longest silence from the server: a minute unless given. */
  readonly timeoutMs?: number | undefined;
  /** The largest answer that `send` takes: 32 MiB unless given. */
  readonly limit?: number | undefined;
}

export interface HttpResponse<Body = Buffer> extends Answer {
  /** After redirects. */
  readonly url: string;
  readonly ok: boolean;
  readonly body: Body;
}

/** Follows redirects and rides out passing faults. An HTTP error status is returned, not thrown. */
export interface Http {
  send(request: HttpRequest): Promise<HttpResponse>;
  /** The caller reads the body to its end or destroys it. A fault in the body is not retried. */
  stream(request: HttpRequest): Promise<HttpResponse<Readable>>;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REDIRECTS = 10;
const PUBLIC_HEADERS = /^(accept|range|content-type|content-length)$/;

export function createHttp(env: Environment, signal: AbortSignal, guard: WriteGuard): Http {
  const transport = lazy(async () => (await import('./http-transport.ts')).createTransport(env));

  async function exchange(request: HttpRequest, redirects = 0): Promise<HttpResponse<Readable>> {
    const { url, method = 'GET', body, timeoutMs = 60_000 } = request;
    if (method !== 'GET' && method !== 'HEAD' && !request.onlyReads) guard(withoutQuery(url));
    const { origin, pathname, search } = new URL(url);
    const answer = await (await transport())({
      origin,
      path: pathname + search,
      method,
      headers: { 'user-agent': `goldseal/${GOLDSEAL_VERSION}`, ...request.headers },
      body: typeof body === 'function' ? body() : body,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
      signal,
    });
    const header = (name: string) => [answer.headers[name.toLowerCase()] ?? []].flat().join(', ') || undefined;
    const status = answer.statusCode;
    const follows = REDIRECTS.has(status) && redirects < MOST_REDIRECTS && !request.finalStatuses?.includes(status);
    const location = follows ? header('location') : undefined;
    // Destroying a body that was not read to its end raises an error, which may find nobody listening.
    answer.body.on('error', () => {});
    if (!location) return { url, status, ok: status >= 200 && status < 300, header, body: answer.body };
    await answer.body.dump();
    return exchange(redirected(request, status, new URL(location, url)), redirects + 1);
  }

  async function persist<Body>(request: HttpRequest, read: (body: Readable) => Promise<Body>) {
    const repeatable = request.repeatable ?? (request.method !== 'POST' && request.method !== 'PATCH');
    for (let attempt = 1; ; attempt++) {
      let delay: number | undefined;
      try {
        const response = await exchange(request);
        const isFinal = request.finalStatuses?.includes(response.status);
        delay = isFinal ? undefined : delayAfterAnswer(response, attempt, repeatable);
        if (delay === undefined) return { ...response, body: await read(response.body) };
        response.body.destroy();
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof GoldsealError) throw error;
        delay = delayAfterError(error, attempt, repeatable);
        if (delay === undefined) throw unreachable(request.url, error);
      }
      await pause(delay, signal);
    }
  }

  return {
    send: (request) => persist(request, (body) => readBody(body, request.limit ?? 32 * MIB, request.url)),
    stream: (request) => persist(request, async (body) => body),
  };
}

export async function readBody(body: Readable, limit: number, url: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) {
      const message = `the answer is over the limit of ${formatBytes(limit)}`;
      throw new UnfinishedError('RESPONSE_TOO_LARGE', message, { where: withoutQuery(url) });
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function jsonOf(response: HttpResponse): unknown {
  const json = tryParseJson(response.body.toString());
  if (json === undefined) throw unexpectedAnswer('RESPONSE_INVALID', 'the answer is not JSON', response);
  return json;
}

/** An error that shows the status and the start of what the server said. */
export function unexpectedAnswer(code: Uppercase<string>, what: string, response: HttpResponse, hint?: string) {
  return new UnfinishedError(code, `${what} (HTTP ${response.status})`, {
    where: withoutQuery(response.url),
    details: response.body.toString().trim().slice(0, 500) || undefined,
    hint,
  });
}

/** The `rel="next"` address of a paged answer (RFC 8288). Another origin is not followed: it would get our token. */
export function nextPage(response: HttpResponse): string | undefined {
  const link = /<([^>]+)>[^,]*;\s*rel="?next"?/.exec(response.header('link') ?? '')?.[1];
  if (!link) return undefined;
  const { pathname, search } = new URL(link, response.url);
  return new URL(pathname + search, response.url).href;
}

function redirected(request: HttpRequest, status: number, target: URL): HttpRequest {
  const source = new URL(request.url);
  if (source.protocol === 'https:' && target.protocol !== 'https:') {
    const message = `refusing a redirect from HTTPS to ${target.origin}`;
    throw new UnfinishedError('REDIRECT_INSECURE', message, { where: withoutQuery(request.url) });
  }
  const headers = Object.entries(request.headers ?? {}).filter(
    ([name]) => target.origin === source.origin || PUBLIC_HEADERS.test(name),
  );
  const next = { ...request, url: target.href, headers: Object.fromEntries(headers) };
  if (status !== 303 || request.method === 'HEAD') return next;
  return { ...next, method: 'GET', body: undefined, headers: { ...next.headers, 'content-length': undefined } };
}

export function isCertificateError(error: unknown): boolean {
  return /CERT|UNABLE_TO_VERIFY/.test(codeOf(error) ?? '');
}

export function unreachable(url: string, error: unknown): UnfinishedError {
  return new UnfinishedError('UNREACHABLE', `cannot be reached: ${messageOf(error)}`, {
    where: withoutQuery(url),
    cause: error,
    hint: isCertificateError(error)
      ? 'If the server has a private certificate authority, name its certificate in SSL_CERT_FILE.'
      : 'Check the address, the network and the proxy variables, and run the same command again.',
  });
}

/** Signed URLs carry their credentials in the query. */
function withoutQuery(url: string): string {
  return url.replace(/\?.*/, '');
}
