import * as z from 'zod';
import { oneOrMany } from './common.ts';

export const trustRuleSchema = z.strictObject({
  images: oneOrMany(z.string()),
  issuer: z.string().optional(),
  identity: oneOrMany(z.string()).optional(),
});

export const signingSchema = z.strictObject({
  key: z.string().optional(),
});

export type TrustRule = z.output<typeof trustRuleSchema>;
export type SigningSettings = z.output<typeof signingSchema>;
