# Comments on a pull request with vlab's plan, runs the cells that it touches on several runners,
# and reports them together. A push to main runs every cell, and publishes the history of the
# last builds. See docs/ci.md.
name: vlab

on:
  pull_request:
  push:
    branches: [main]

concurrency:
  group: vlab-${{ github.ref }}
  # A build of main that was cancelled would be a gap in the history.
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

permissions:
  contents: read

env:
  # The lab's folder.
  LAB: lab
  # A repository variable with the address of a release archive for linux/amd64.
  ARCHIVE: ${{ vars.VLAB_ARCHIVE_URL }}
  # A pull request is checked out as a merge, whose first parent is the target branch.
  BASE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || '' }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - &checkout
        uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - &install
        name: Install vlab
        run: |
          mkdir "$RUNNER_TEMP/vlab"
          curl -fsSL "${ARCHIVE:?set the repository variable VLAB_ARCHIVE_URL}" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/vlab"
          echo "$RUNNER_TEMP/vlab" >> "$GITHUB_PATH"
      - name: Plan
        run: vlab -chdir="$LAB" plan -base="$BASE" -markdown | tee "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # The token of a pull request from a fork cannot write. Its plan is in the job's summary.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # All workflows comment as one user, so a marker tells which comment has this lab's plan.
        run: |
          export MARKER="<!-- vlab plan: $LAB -->"
          { echo "$MARKER"; cat "$RUNNER_TEMP/plan.md"; } > "$RUNNER_TEMP/comment.md"
          issues=repos/$GITHUB_REPOSITORY/issues
          id=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id' | tail -n 1)
          if [[ $id ]]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

  apply:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - *checkout
      - *install
      - name: Make room for the nodes
        run: sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=1048576
      - name: Apply
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # Verdicts are left to the report, which sees all cells. Only an error fails a shard.
        run: |
          vlab -chdir="$LAB" apply -auto-approve ${BASE:+"-base=$BASE"} -shard="$SHARD" -label="CI $GITHUB_RUN_NUMBER" \
            -then-destroy -max-clusters=2 -artifacts="$RUNNER_TEMP/artifacts" || [[ $? == [34] ]]
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: vlab-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/artifacts
          if-no-files-found: error
          overwrite: true

  # Require this job for a merge. It fails if a cell fails or is inconclusive, or a shard is missing.
  report:
    needs: apply
    if: always()
    runs-on: ubuntu-latest
    steps:
      - *install
      - uses: actions/download-artifact@v4
        with:
          pattern: vlab-shard-*
          path: shards
      - name: Report
        run: vlab report -from=shards -markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Draw the report
        if: always()
        run: vlab report -from=shards -html > report.html || [[ $? == [34] ]]
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: vlab-report
          path: report.html
          overwrite: true

  # A shift does not fail this job. Only builds of main count: a pull request measures what may never be merged.
  history:
    needs: apply
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
    steps:
      - *install
      - uses: actions/download-artifact@v4
        with:
          pattern: vlab-shard-*
          path: builds/${{ github.run_id }}
      - name: Download earlier builds
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          ids=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_REF_NAME" --event push --status completed \
            --limit 50 --json databaseId --jq '.[].databaseId')
          for id in $ids; do
            gh run download "$id" --pattern 'vlab-shard-*' --dir "builds/$id" ||
              { echo "::notice::The history lacks the run $id, whose artifacts may have expired."; rm -rf "builds/$id"; }
          done
      - name: Report the history
        run: vlab report -history -from=builds -markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Draw the history
        if: always()
        run: vlab report -history -from=builds -html > history.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: vlab-history
          path: history.html
          overwrite: true
