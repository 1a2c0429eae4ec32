# Copy to .github/workflows/metalsync.yaml, and set the two values under env.
# The job needs no cluster credential. It fails while the change is invalid or
# lacks consent, so branch protection can require it.
name: metalsync

on: pull_request

permissions:
  contents: read

env:
  FLEET: clusters/lab
  # The release that your controller runs.
  METALSYNC_VERSION: latest

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # This checks out the merge result, with the status branch and the applied revision.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Install
        run: go install "github.com/metalsync/metalsync/cmd/metalsync@$METALSYNC_VERSION"
      - name: Check
        run: metalsync check "$FLEET" -o github
      - name: Plan
        run: metalsync plan "$FLEET" -o markdown >> "$GITHUB_STEP_SUMMARY"
