# Copy this to .github/workflows/, and change OWNER, the dataset and the first month.
name: Publish new months

on:
  schedule:
    # A month's dumps appear from about the 7th to the 14th. A day with nothing new takes seconds.
    - cron: "17 4 7-21 * *"
  workflow_dispatch:

permissions: {}

concurrency: publish

jobs:
  publish:
    # A recent month needs about 60 GB of disk, which GitHub's standard runners do not have.
    runs-on: self-hosted
    timeout-minutes: 2880
    steps:
      - uses: OWNER/arctic@v0.1.0
      - run: arctic catalog refresh
      - name: Publish, and start again after a stall
        shell: bash
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: |
          for _ in 1 2 3 4 5 6 7 8; do
            code=0
            arctic publish --from 2026-01 --repo me/reddit --commit || code=$?
            [ "$code" -eq 75 ] || break
            sleep 60
          done
          exit "$code"
