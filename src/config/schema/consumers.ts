import * as z from 'zod';

const settings = z.strictObject({
  url: z.string(),
  labels: z.array(z.string()).default([]),
});

export const consumerSchema = z
  .union([z.string(), settings])
  .transform((consumer) => (typeof consumer === 'string' ? settings.parse({ url: consumer }) : consumer));

export const forgeSchema = z.enum(['gitlab', 'github', 'gitea', 'none']);

/** The top-level keys that `bump` and the forges read. */
export const consumerKeys = {
  forge: forgeSchema.optional().describe("The origin's kind of forge, where that cannot be told"),
  consumers: z.array(consumerSchema).default([]).describe('Repositories that get bump merge requests'),
};

export type Consumer = z.output<typeof consumerSchema>;
