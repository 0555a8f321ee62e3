import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createRedactor } from '../../src/sys/redact.ts';

it('leaves no secret in any text, as it is or encoded', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[\w/+"=&-]{8,40}$/), fc.string(), (secret, around) => {
      const redactor = createRedactor({});
      redactor.add(secret);
      const forms = [secret, encodeURIComponent(secret), btoa(secret).replace(/=+$/, ''), JSON.stringify(secret)];
      for (const form of forms) expect(redactor.redact(around + form + around)).not.toContain(form);
    }),
  );
});

it('masks tokens from the environment and passwords in URLs, and nothing else', () => {
  const { redact } = createRedactor({ CI_JOB_TOKEN: 'job-token-1', CI_PROJECT_NAME: 'platform' });
  expect(redact('platform job-token-1 https://ci:hunter2@example.com:8443/a@b')).toBe(
    'platform *** https://ci:***@example.com:8443/a@b',
  );
});

it('masks each line of a key', () => {
  const redactor = createRedactor({});
  redactor.add('first-line-of-key\r\nsecond-line-of-key\n');
  expect(redactor.redact('> second-line-of-key')).toBe('> ***');
});
