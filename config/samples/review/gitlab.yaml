# Goes into .gitlab-ci.yml of the repository that Flux applies. It needs these CI/CD variables:
#   KEEPER_URL, the address of Keeper's archive for linux/amd64;
#   KUBECONFIG, of the type File, a kubeconfig of the service account in access.yaml;
#   KEEPER_NOTE_TOKEN, a project access token with the role Reporter and the scope api.
keeper:
  image: alpine:3
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - apk add --no-cache curl helm
    - curl -fsSL "$KEEPER_URL" | tar -xz -C /usr/local/bin keeper
  script:
    - >-
      keeper preview kustomization/flux-system -n flux-system --path . -o markdown
      --fail-on data,unmounted,unkept,refused > comment.md
  after_script:
    - |
      test -s comment.md || echo "### Keeper: the preview has failed; see the job's log" > comment.md
      curl -fsS -o /dev/null --header "PRIVATE-TOKEN: $KEEPER_NOTE_TOKEN" --data-urlencode body@comment.md \
        "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
