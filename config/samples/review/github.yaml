# Goes into .github/workflows/ of the repository that Flux applies. It needs:
#   the variable KEEPER_URL, the address of Keeper's archive for linux/amd64;
#   the secret KEEPER_KUBECONFIG, a kubeconfig of the service account in access.yaml.
name: Keeper
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: keeper-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  review:
    runs-on: ubuntu-latest # it has helm and gh, and has to reach the cluster
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        env:
          KEEPER_URL: ${{ vars.KEEPER_URL }}
          KEEPER_KUBECONFIG: ${{ secrets.KEEPER_KUBECONFIG }}
        run: |
          mkdir "$RUNNER_TEMP/bin"
          curl -fsSL "$KEEPER_URL" | tar -xz -C "$RUNNER_TEMP/bin" keeper
          printenv KEEPER_KUBECONFIG > "$RUNNER_TEMP/kubeconfig"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      - name: Preview
        run: |
          keeper preview kustomization/flux-system -n flux-system --path . -o markdown \
            --fail-on data,unmounted,unkept,refused > "$RUNNER_TEMP/comment.md"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          # An error must not leave the last commit's verdict standing.
          test -s "$RUNNER_TEMP/comment.md" || echo "### Keeper: the preview has failed; see the job's log" > "$RUNNER_TEMP/comment.md"
          gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
