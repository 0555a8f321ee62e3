import manifest from '../../package.json' with { type: 'json' };

export const GOLDSEAL_VERSION: string = manifest.version;
