import { afterAll } from 'vitest';
import { removeTempFolders } from './files.ts';

// Unit test files share their modules, so the hook in files.ts is set only for the first of them.
afterAll(removeTempFolders);
