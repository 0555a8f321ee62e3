import * as z from 'zod';
import { secretReference, unitKeys } from './common.ts';

export const moduleSchema = z.strictObject({
  ...unitKeys,
  system: z.string().optional(),
});

export const stackSchema = z.strictObject({
  ...unitKeys,
  secrets: z.record(z.string(), secretReference).default({}),
});

export const vaultSchema = z.strictObject({
  address: z.string().optional(),
});

export type ModuleSettings = z.output<typeof moduleSchema>;
export type StackSettings = z.output<typeof stackSchema>;
