import { type Found, type Home, namesOf } from './types.ts';

/** Each is a template's name. Every repository also gets a check, and each stack its own jobs. */
export type Job = 'verify' | 'build' | 'release' | 'bump';

export function jobsFor({ hasTrustRules }: Home, units: readonly Found[]): Job[] {
  // A repository with images has trust rules for its own.
  const isConsumer = hasTrustRules && namesOf(units, 'image').length === 0;
  const releases = units.length > 0 ? units.some(({ kind }) => kind !== 'stack') : !isConsumer;
  const wanted = { verify: isConsumer, build: units.length > 0, release: releases, bump: isConsumer };
  return (['verify', 'build', 'release', 'bump'] as const).filter((job) => wanted[job]);
}

/** The units to name in a scheduled rebuild: a module has no base image to catch up with. None stands for all. */
export function rebuiltUnits(units: readonly Found[]): string {
  return namesOf(units, 'module').length > 0 ? namesOf(units, 'image').join(' ') : '';
}
