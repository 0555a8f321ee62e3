import * as z from 'zod';

export const checkSchema = z.strictObject({
  rules: z.record(z.string(), z.enum(['error', 'warning', 'off'])).default({}),
});
