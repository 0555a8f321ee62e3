import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../core/errors.ts';
import { isPassingFault } from './api.ts';

const WAITS_MS = [150, 500, 1500];

/** A write whose answer was lost may have been carried out, and a twin job may have got there first: look, then retry. */
export async function createOnce<T>(create: () => Promise<T>, find: () => Promise<T | undefined>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await create();
    } catch (error) {
      if (!isPassingFault(error) && codeOf(error) !== 'FORGE_REFUSED') throw error;
      const wait = isPassingFault(error) ? WAITS_MS[attempt] : undefined;
      await sleep(wait ?? 0);
      const found = await find();
      if (found !== undefined) return found;
      if (wait === undefined) throw error;
    }
  }
}
