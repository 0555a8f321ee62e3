import { type Channel, isInRange } from '../../version/channel.ts';
import { prereleaseId } from '../../version/release.ts';

/** Whether a branch of this channel makes such versions. */
export function isMadeBy(channel: Channel, version: string): boolean {
  return (
    prereleaseId(version) === (channel.kind === 'prerelease' ? channel.id : undefined) && isInRange(channel, version)
  );
}
