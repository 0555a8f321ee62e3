/** Keeps the native add-ons of dockerode's SSH transport out of the bundle: ssh2 works without them. */
export const trimDockerode = {
  name: 'trim-dockerode',
  setup(build) {
    build.onResolve({ filter: /\.node$|^cpu-features$/ }, ({ path }) => ({ path, external: true }));
  },
};
