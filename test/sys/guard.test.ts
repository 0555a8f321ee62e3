import { expect, it } from 'vitest';
import { confineWrites } from '../../src/sys/guard.ts';

const guard = confineWrites({ folder: '/tmp/box', hosts: ['127.0.0.1:5000'] });

it.each(['http://127.0.0.1:5000/v2/a', '/tmp/box/origin.git', 'file:///tmp/box/origin.git'])('allows %s', (target) => {
  expect(() => guard(target)).not.toThrow();
});

it.each([
  'http://127.0.0.1:5001/v2/a',
  'https://127.0.0.1:5000@example.com/',
  '/tmp/box/../other.git',
  '/tmp/box-2/origin.git',
  'git@example.com:a/b.git',
  'ssh://example.com/tmp/box',
  '../origin.git',
])('refuses %s', (target) => expect(() => guard(target)).toThrow('refuses to write outside'));
