#!/usr/bin/env bash
# The body of action.yml. It reads RELEASES, VERSION, ACTION_REF and DUCKDB, and the runner's own variables.
set -euo pipefail

# A branch or a commit names no release.
if [ -z "$VERSION" ]; then
  if [[ ${ACTION_REF:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then VERSION=$ACTION_REF; else VERSION=latest; fi
fi

name=arctic
if [ "$DUCKDB" = true ]; then name=arctic-duckdb; fi
suffix=
if [ "$RUNNER_OS" = Windows ]; then suffix=.exe; fi
asset=$name-$(echo "$RUNNER_OS-$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]')$suffix
release=$RELEASES/download/$VERSION
if [ "$VERSION" = latest ]; then release=$RELEASES/latest/download; fi

folder=$RUNNER_TEMP/arctic-bin
mkdir -p "$folder"
cd "$folder"
for file in SHA256SUMS "$asset"; do curl --fail --silent --show-error --location --retry 3 --output "$file" "$release/$file"; done

# macOS has only shasum.
if command -v sha256sum >/dev/null; then sum=$(sha256sum <"$asset"); else sum=$(shasum -a 256 <"$asset"); fi
if ! grep -qxF "${sum%% *}  $asset" SHA256SUMS; then
  echo "$asset does not match the release's SHA256SUMS" >&2
  exit 1
fi
mv "$asset" "arctic$suffix"
chmod +x "arctic$suffix"
echo "$folder" >>"$GITHUB_PATH"
