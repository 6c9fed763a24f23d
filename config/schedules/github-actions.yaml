# Copy to .github/workflows/ in the repository that holds study.yaml, and set two repository variables:
# VICINAL_REPOSITORY, such as https://your.server/vicinal.git, and VICINAL_TAG, such as v0.1.0.
name: Refresh the census report
on:
  schedule:
    # Daily, because GitHub drops a cache that has not been used for a week.
    - cron: "17 6 * * *"
  workflow_dispatch:
concurrency: refresh
permissions:
  contents: read
jobs:
  refresh:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # With the tag's own pins, so that a new version of a library cannot change or stop a refresh.
      - run: |
          git clone --depth 1 --branch "$VICINAL_TAG" -- "$VICINAL_REPOSITORY" "$RUNNER_TEMP/vicinal"
          python -m venv .venv
          .venv/bin/pip install --constraint "$RUNNER_TEMP/vicinal/constraints.txt" "$RUNNER_TEMP/vicinal"
        env:
          VICINAL_REPOSITORY: ${{ vars.VICINAL_REPOSITORY }}
          VICINAL_TAG: ${{ vars.VICINAL_TAG }}
      # The last release, to compare with. A cache can be evicted: archive the artifacts that must last.
      - uses: actions/cache@v4
        with:
          path: out
          key: census-${{ github.run_id }}
          restore-keys: census-
      - run: .venv/bin/vicinal refresh study.yaml --output out --json
        env:
          OFFICE_TOKEN: ${{ secrets.OFFICE_TOKEN }}
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: out/latest/
