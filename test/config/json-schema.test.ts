import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { mustExec } from '../support/cli.ts';

const published = readFileSync('goldseal.schema.json', 'utf8');
const accepts = (text) => z.fromJSONSchema(JSON.parse(published)).safeParse(parse(text, { merge: true })).success;

it('is current: "npm run schema" writes it again', async () => {
  expect(published).toBe(await mustExec(process.execPath, ['scripts/schema.js', '--print']));
});

it("accepts the manual's samples", () => {
  const pages = readdirSync('docs').filter((name) => name.endsWith('.md'));
  const manual = pages.map((name) => readFileSync(`docs/${name}`, 'utf8')).join('\n');
  const samples = Array.from(manual.matchAll(/^# goldseal\.yaml\n[^`]+/gm), ([sample]) => sample);
  expect(samples.length).toBeGreaterThan(3);
  expect(samples.filter((sample) => !accepts(sample))).toEqual([]);
});

it.each([
  ['images:\n  base:\nconsumers:\n', true],
  ['images: { base: { network: "${NETWORK:-none}" }, old: false }\n', true],
  ['images: { base: { network: wifi } }\n', false],
  ['images: { base: { platfroms: linux/amd64 } }\n', false],
  ['trust: [{ issuer: https://gitlab.com }]\n', false],
])('judges %j as the loader does', (text, verdict) => {
  expect(accepts(text)).toBe(verdict);
});
