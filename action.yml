name: Set up arctic
description: Puts a released arctic executable on the PATH, after checking its SHA-256.

inputs:
  version:
    description: A release's tag, or "latest". Without it, the tag that the action is used at, or else the latest.
    default: ""
  duckdb:
    description: Set to "true" for the build with the DuckDB engine.
    default: "false"

runs:
  using: composite
  steps:
    - shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases
        VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        DUCKDB: ${{ inputs.duckdb }}
      run: bash "$GITHUB_ACTION_PATH/scripts/set-up-release.sh"
