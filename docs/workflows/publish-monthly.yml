# Copy this to .github/workflows/, and change OWNER, the dataset and the first month.
name: Publish new months

on:
  schedule:
    # A month's dumps appear from about the 7th to the 14th. A day with nothing new takes seconds.
    - cron: "17 4 7-21 * *"
  workflow_dispatch:

# Only to keep the schedule alive, below.
permissions:
  actions: write

concurrency: publish

jobs:
  publish:
    # A dump does not fit a hosted runner's 14 GB, so it is converted as it comes. Each type gets its own six hours.
    runs-on: ubuntu-latest
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        type: [comments, submissions]
    steps:
      - name: Keep the schedule alive, which GitHub stops after 60 days without activity
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh workflow enable "$GITHUB_WORKFLOW" --repo "$GITHUB_REPOSITORY"
      - uses: OWNER/arctic@v0.1.0
      - run: arctic catalog refresh
      - name: Publish, and start again after a stall
        shell: bash
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: |
          for _ in 1 2 3 4 5 6 7 8; do
            code=0
            arctic publish --from 2026-01 --type ${{ matrix.type }} --repo me/reddit --commit || code=$?
            [ "$code" -eq 75 ] || break
            sleep 60
          done
          exit "$code"
