// Builds (gRPC, protobuf, build contexts) and SSH are nine tenths of dockerode, and goldseal asks for none of them.
const UNUSED = [
  { importer: /dockerode[\\/]lib[\\/]/, path: /^(\.\/session|\.\/buildkit|tar-fs|@balena\/dockerignore)$/ },
  { importer: /docker-modem[\\/]lib[\\/]/, path: /^(\.\/ssh|\.\/http_duplex)$/ },
];

/** Leaves those parts out of the bundle: they would be loaded, slowly, before the first container starts. */
export const trimDockerode = {
  name: 'trim-dockerode',
  setup(build) {
    for (const unused of UNUSED) {
      build.onResolve({ filter: unused.path }, ({ path, importer }) =>
        unused.importer.test(importer) ? { path, namespace: 'left-out' } : undefined,
      );
    }
    build.onLoad({ filter: /./, namespace: 'left-out' }, ({ path }) => ({
      contents: `module.exports = () => { throw new Error(${JSON.stringify(`${path} is not in the bundle`)}); };`,
    }));
  },
};
