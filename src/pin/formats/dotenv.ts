import { posix } from 'node:path';
import { readDotenv } from '../../syntax/dotenv.ts';
import { expandVariables } from '../../syntax/variables.ts';
import type { Format } from '../format.ts';
import { tentative } from '../tentative.ts';
import { compose, dotenvLookup } from './compose.ts';

export const dotenv: Format = {
  named: /(^|\/)\.env([._-][^/]+)?$|\.env$/,
  scan(file, context) {
    const lookup = dotenvLookup([file], context);
    const uses = readDotenv(context.read(file) ?? '', file).flatMap(({ name, value, offset }) =>
      tentative(name, { file, offset, value: expandVariables(value, lookup) }),
    );
    const folder = context.list(posix.dirname(file), 'shallow');
    return { uses, neighbours: folder.filter((other) => compose.named.test(other.toLowerCase())) };
  },
};
