/** Smallest first. */
export const BUMPS = ['patch', 'minor', 'major'] as const;

export type Bump = (typeof BUMPS)[number];

export function exceeds(a: Bump | undefined, b: Bump | undefined): boolean {
  return a !== undefined && (b === undefined || BUMPS.indexOf(a) > BUMPS.indexOf(b));
}

export function largerBump(a: Bump | undefined, b: Bump | undefined): Bump | undefined {
  return exceeds(b, a) ? b : a;
}
