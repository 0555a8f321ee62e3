import type { PlatformImage } from '../../oci/image.ts';
import type { FileSystem } from '../../oci/layers/file-system.ts';
import type { Shell } from '../shell.ts';
import type { Suite } from '../suite/load.ts';
import type { Variables } from '../variables.ts';

/** What the tests of one suite are given, on one platform. */
export interface Context {
  readonly suite: Suite;
  readonly image: PlatformImage;
  /** The image's variables and the suite's global ones. */
  readonly env: Variables;
  /** What expectations may refer to. */
  readonly variables: Variables;
  /** Reads the layers once, whoever asks. */
  files(): Promise<FileSystem>;
  readonly shell: Shell;
  redact(text: string): string;
}
