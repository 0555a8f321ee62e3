import { memoize } from '../../core/concurrency.ts';
import { messageOf } from '../../core/errors.ts';
import { forgeAt } from '../../forge/forge.ts';
import { siteLocator } from '../../forge/locate.ts';
import { assertOneServerPerToken } from '../../forge/tokens.ts';
import type { Site } from '../../forge/types.ts';
import type { System } from '../../sys/system.ts';
import type { Product } from './product.ts';

/**
 * The notes of another repository's images, from the releases on the forge that their provenance names.
 * `sites` are the servers that our tokens are meant for. Missing notes are no reason to hold a bump back.
 */
export function publishedNotes(system: System, sites: readonly Site[]): Product['notes'] {
  const locate = siteLocator(system);
  const forgeOf = memoize(async (url: string) => {
    const site = await locate(url);
    if (site) assertOneServerPerToken(system.env, [...sites, site]);
    return site && forgeAt(system, site, url);
  });
  return async (version, { source }) => {
    if (!source) return undefined;
    try {
      const forge = await forgeOf(source.url);
      const release =
        (await forge?.findRelease(`${source.unit}-v${version}`)) ?? (await forge?.findRelease(`v${version}`));
      return release?.notes;
    } catch (error) {
      system.signal.throwIfAborted();
      system.report.warn(`cannot read the notes of ${source.unit} ${version}: ${messageOf(error)}`);
      return undefined;
    }
  };
}
