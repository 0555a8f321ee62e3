#!/bin/sh
# The publish step that teams give semantic-release today: build, test, push, sign, attest, verify, tag.
# SIGNING, VERIFYING and TOOLS are lists of words.
set -eu
version=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

docker buildx build --network host --provenance=false --load --tag "$IMAGE:$version" \
  --cache-from "type=registry,ref=$IMAGE:cache" --cache-to "type=registry,ref=$IMAGE:cache,mode=max" \
  --label "org.opencontainers.image.version=$version" .
for tool in $TOOLS; do
  docker run --rm --network none "$IMAGE:$version" which "$tool"
done
digest=$(docker push "$IMAGE:$version" | sed -n 's/.*digest: \(sha256:[0-9a-f]*\).*/\1/p')

cosign sign $SIGNING "$IMAGE@$digest"
printf '{"version":"%s","commit":"%s"}' "$version" "$(git rev-parse HEAD)" > "$work/predicate.json"
for kind in provenance tests release; do
  cosign attest $SIGNING --type "https://example.com/$kind" --predicate "$work/predicate.json" "$IMAGE@$digest"
done
cosign verify $VERIFYING "$IMAGE@$digest"

for tag in "${version%.*}" "${version%%.*}" latest; do
  docker tag "$IMAGE:$version" "$IMAGE:$tag"
  docker push "$IMAGE:$tag"
done
