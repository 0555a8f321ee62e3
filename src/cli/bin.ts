#!/usr/bin/env node
import { GOLDSEAL_VERSION } from '../core/package.ts';

const args = process.argv.slice(2);
// Answered before anything else is loaded: scripts ask it in loops.
if (args.length === 1 && args[0] === '--version') process.stdout.write(`${GOLDSEAL_VERSION}\n`);
else await (await import('./main.ts')).main(args);
