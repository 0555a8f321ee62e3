import fc from 'fast-check';
import { expect, it } from 'vitest';
import { digestOf } from '../../src/core/digest.ts';
import { canonicalName, formatReference, isLoopback, parseReference } from '../../src/core/reference.ts';

it('reads back whatever it writes', () => {
  const references = fc.record({
    name: fc.stringMatching(/^(localhost\/|r\.example\.com(:5000)?\/)?[a-z0-9]{1,8}([/._-][a-z0-9]{1,8}){0,3}$/),
    tag: fc.option(fc.stringMatching(/^\w[\w.-]{0,20}$/), { nil: undefined }),
    digest: fc.option(fc.string().map(digestOf), { nil: undefined }),
  });
  const valid = references.filter(({ name }) => !/^[^/]*_[^/]*\//.test(name));
  fc.assert(fc.property(valid, (it) => void expect(parseReference(formatReference(it))).toEqual({ ...it })));
});

it('tells a port from a tag, and fills nothing in', () => {
  expect(parseReference('localhost:5000/app')).toEqual({ name: 'localhost:5000/app' });
  expect(parseReference('alpine:3')).toEqual({ name: 'alpine', tag: '3' });
});

it.each(['', 'App', 'app:', 'app:1+2', 'app@sha256:abc', 'https://r.example.com/app', 'a//b', 'app:$TAG'])(
  'refuses "%s"',
  (text) => expect(() => parseReference(text)).toThrow('is not an image reference'),
);

it.each([
  ['alpine', 'docker.io/library/alpine'],
  ['index.docker.io/alpine', 'docker.io/library/alpine'],
  ['acme/app', 'docker.io/acme/app'],
  ['Registry.Example.com:443/app', 'registry.example.com/app'],
  ['localhost/app', 'localhost/app'],
])('compares %s as %s', (name, canonical) => expect(canonicalName(name)).toBe(canonical));

it('takes only loopback for loopback', () => {
  expect(['localhost', '127.0.0.1:5000', '[::1]:80'].filter(isLoopback)).toHaveLength(3);
  expect(['localhost.example.com', '127.0.0.1.example.com', '10.0.0.1'].filter(isLoopback)).toEqual([]);
});
