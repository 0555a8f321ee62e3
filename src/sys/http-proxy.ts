import { BlockList, isIP } from 'node:net';
import type { Environment } from '../core/ci.ts';
import { UsageError } from '../core/errors.ts';
import { isLoopback } from '../core/reference.ts';

/** The proxy for an address, by the rules that Docker and other Go programs follow. */
export function proxyFor(env: Environment, target: URL): string | undefined {
  const names = target.protocol === 'https:' ? ['https_proxy', 'HTTPS_PROXY'] : ['http_proxy', 'HTTP_PROXY'];
  const name = names.find((candidate) => env[candidate]?.trim());
  const exceptions = (env.no_proxy || env.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  if (!name || isLoopback(target.host) || exceptions.some((entry) => entry && covers(entry, target))) return undefined;
  const value = env[name]?.trim() ?? '';
  const proxy = value.includes('://') ? value : `http://${value}`;
  if (URL.canParse(proxy) && /^https?:/i.test(proxy)) return proxy;
  // The value is not shown: it may hold a password.
  throw new UsageError('PROXY_INVALID', 'this is not the address of an HTTP proxy', {
    where: name,
    hint: 'Write http://[USER:PASSWORD@]HOST:PORT, with special characters in the password percent-encoded.',
  });
}

/** An entry is `*`, a network such as `10.0.0.0/8`, or an address or a domain with an optional port. */
function covers(entry: string, target: URL): boolean {
  const host = withoutBrackets(target.hostname);
  if (entry === '*') return true;
  if (entry.includes('/')) return isInNetwork(host, entry);
  const [, name = entry, port] = isIP(entry) ? [] : (/^(.+):(\d+)$/.exec(entry) ?? []);
  const domain = withoutBrackets(name).replace(/^\*?\./, '');
  const targetPort = target.port || (target.protocol === 'https:' ? '443' : '80');
  return (host === domain || host.endsWith(`.${domain}`)) && (!port || port === targetPort);
}

function isInNetwork(host: string, network: string): boolean {
  const [address = '', bits = ''] = network.split('/');
  const version = isIP(address);
  const isValid = version > 0 && /^\d+$/.test(bits) && Number(bits) <= (version === 4 ? 32 : 128);
  if (!isValid || isIP(host) !== version) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(address, Number(bits), family);
  return list.check(host, family);
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}
