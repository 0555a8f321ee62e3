export interface Platform {
  readonly os: string;
  readonly architecture: string;
  readonly variant?: string | undefined;
}

const OCI_ARCHITECTURES: Readonly<Record<string, string>> = { x64: 'amd64', ia32: '386', ppc64: 'ppc64le' };

/** The platform of the containers that this machine runs without emulation. */
export function hostPlatform(): Platform {
  return { os: 'linux', architecture: OCI_ARCHITECTURES[process.arch] ?? process.arch };
}

export function tryParsePlatform(text: string): Platform | undefined {
  const [, os, architecture, variant] = /^([a-z0-9]+)\/([a-z0-9_]+)(?:\/([a-z0-9.]+))?$/.exec(text) ?? [];
  return os && architecture ? { os, architecture, variant } : undefined;
}

export function formatPlatform({ os, architecture, variant }: Platform): string {
  return `${os}/${architecture}${variant ? `/${variant}` : ''}`;
}

/** A variant counts only where both sides name one: `linux/arm64` matches `linux/arm64/v8`. */
export function matchesPlatform(a: Platform, b: Platform): boolean {
  return a.os === b.os && a.architecture === b.architecture && (!a.variant || !b.variant || a.variant === b.variant);
}
