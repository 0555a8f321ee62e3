# Sourced by each job, so that goldseal runs from the archive beside this file in a stock Debian or Alpine image.
# With an image that already holds goldseal and the tools, drop the "setup" input, this file and the archive.

goldseal_need() {
  command -v "$1" >/dev/null && return
  if command -v apk >/dev/null; then
    apk add --no-cache "$2"
  else
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$2"
  fi
}

goldseal_need node nodejs
goldseal_need git git
case "$CI_JOB_NAME" in
  goldseal-build | goldseal-rebuild | goldseal-release*)
    command -v docker >/dev/null || goldseal_need buildah buildah
    # With these, buildah needs no mounts or cgroups of its own. The runner must still allow user namespaces.
    export BUILDAH_ISOLATION="${BUILDAH_ISOLATION:-chroot}" STORAGE_DRIVER="${STORAGE_DRIVER:-vfs}"
    ;;
esac

# Outside the checkout, where it would count as an uncommitted change.
goldseal_home=$(mktemp -d)
tar -xzf .gitlab/goldseal/goldseal.tar.gz -C "$goldseal_home"
mkdir "$goldseal_home/bin"
ln -s "$goldseal_home/dist/goldseal.js" "$goldseal_home/bin/goldseal"
export PATH="$goldseal_home/bin:$PATH"
