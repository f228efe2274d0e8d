name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-latest }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: macos-x64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-latest }
          - { platform: windows-x64, runner: windows-latest, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.10
      - run: deno task compile ${{ matrix.platform }}
      - name: Convert a dump with the executable
        run: deno run -P=scripts scripts/try-executable.ts dist/arctic-${{ matrix.platform }}${{ matrix.suffix }}
      - name: Add the DuckDB build, if it works here
        continue-on-error: true
        env:
          EXECUTABLE: dist/arctic-duckdb-${{ matrix.platform }}${{ matrix.suffix }}
        run: |
          deno task compile:duckdb && deno run -P=scripts scripts/try-executable.ts "$EXECUTABLE" --engine duckdb && exit
          rm -f "$EXECUTABLE"
          exit 1
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: |
            dist/arctic-*
            ${{ matrix.platform == 'linux-x64' && 'dist/arctic.js' || '' }}

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum arctic* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes arctic* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
