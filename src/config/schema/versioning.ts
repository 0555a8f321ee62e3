import * as z from 'zod';

/** The top-level keys that decide versions. */
export const versioningKeys = {
  branches: z.array(z.string()).optional().describe('Release branches'),
};
