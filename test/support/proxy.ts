import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveOnLoopback } from '../../src/sys/server.ts';

/**
 * A loopback proxy in front of `target` (`HOST:PORT` or an http URL). Clients use its `host` or `url` instead.
 *
 * `requests` records `{method, path, headers, isWrite, status}`; `writes()` gives those that are not GET or HEAD.
 * `hooks.before(seen)` runs before a request is forwarded, and `hooks.after(seen)` once the target has answered but
 * the client has not been told. Hooks may be async, and can be replaced at any time. They return nothing to go on, or:
 * - `{status, headers?, body?}` to answer in the target's place;
 * - `{drop: true}` to hang up;
 * - `{dropAfter: N}` to hang up after N bytes of the request's body (before) or of the answer's (after);
 * - `{headers}` to change headers of the request (before) or of the answer (after); `undefined` removes one.
 * `hooks.delayMs` is added to every request.
 */
export async function startProxy(target, hooks = {}) {
  const origin = target.includes('://') ? target : `http://${target}`;
  const requests = [];
  const server = await serveOnLoopback(async (request, response) => {
    const { method, url: path, headers } = request;
    const seen = { method, path, headers, isWrite: method !== 'GET' && method !== 'HEAD', status: undefined };
    requests.push(seen);
    if (hooks.delayMs) await sleep(hooks.delayMs);
    const before = (await hooks.before?.(seen)) ?? {};
    if (interfere(before, seen, request, response)) return;

    const forwarded = httpRequest(origin, { method, path, headers: changed(headers, before), agent: false });
    const answered = once(forwarded, 'response');
    forwarded.on('error', () => {});
    relay(request, forwarded, before.dropAfter).catch(() => response.destroy());
    const [answer] = await answered.catch(() => []);
    if (!answer) return void response.destroy();
    seen.status = answer.statusCode;
    const after = (await hooks.after?.(seen)) ?? {};
    if (interfere(after, seen, request, response)) return void answer.destroy();
    response.writeHead(answer.statusCode, changed(answer.headers, after));
    await relay(answer, response, after.dropAfter);
  });
  return { ...server, hooks, requests, writes: () => requests.filter(({ isWrite }) => isWrite) };
}

/** A hook that gives `verdict` for the first `count` requests that `matches` accepts. */
export function times(count, matches, verdict) {
  let left = count;
  return (seen) => (matches(seen) && left-- > 0 ? verdict : undefined);
}

function interfere({ drop, status, headers, body }, seen, request, response) {
  if (drop) response.destroy();
  else if (status) {
    seen.status = status;
    request.resume();
    response
      .writeHead(status, headers)
      .end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  }
  return Boolean(drop || status);
}

function changed(headers, verdict) {
  const all = { ...headers, connection: undefined, 'keep-alive': undefined, ...verdict.headers };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

async function relay(source, destination, dropAfter) {
  if (dropAfter === undefined) return pipeline(source, destination);
  let left = dropAfter;
  for await (const chunk of source) {
    await new Promise((written) => destination.write(chunk.subarray(0, left), written));
    left -= chunk.length;
    if (left <= 0) break;
  }
  destination.destroy();
}
