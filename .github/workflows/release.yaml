# Publishes a pushed tag. CONTRIBUTING.md has the steps around it.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

concurrency: release-${{ github.ref }}

jobs:
  # Each address is written here and nowhere else, so that the packages name what is really pushed.
  names:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      version: ${{ steps.names.outputs.version }}
      prerelease: ${{ steps.names.outputs.prerelease }}
      image: ${{ steps.names.outputs.image }}
      charts: ${{ steps.names.outputs.charts }}
      downloads: ${{ steps.names.outputs.downloads }}
    steps:
      - name: Check the tag, and derive the addresses
        id: names
        env:
          TAG: ${{ github.ref_name }}
        run: |
          # The Makefile puts the version into commands, and an image's tag cannot hold the "+" of build metadata.
          number='(0|[1-9][0-9]*)'
          word="($number|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
          pattern="^v$number\.$number\.$number(-$word(\.$word)*)?$"
          if [[ ! $TAG =~ $pattern ]]; then
            echo "::error::The tag is not a version. Write it as v1.2.3 or v1.2.3-rc.1."
            exit 1
          fi
          prerelease=false
          if [[ $TAG == *-* ]]; then
            prerelease=true
          fi
          # A registry takes only lower case.
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          {
            echo "version=$TAG"
            echo "prerelease=$prerelease"
            echo "image=$image"
            echo "charts=oci://$image/charts"
            echo "downloads=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$TAG"
          } >> "$GITHUB_OUTPUT"

  checks:
    needs: names
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yaml

  registry:
    needs: [names, checks]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    env:
      # The Makefile reads the first three.
      VERSION: ${{ needs.names.outputs.version }}
      IMAGE_REPO: ${{ needs.names.outputs.image }}
      RELEASE_URL: ${{ needs.names.outputs.downloads }}
      CHARTS: ${{ needs.names.outputs.charts }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          # go.mod names the oldest Go that will do. What users run needs the newest security fixes.
          go-version: "1.26"
          check-latest: true
          cache: false # nothing that another run has left goes into a release
      - uses: mamba-org/setup-micromamba@v2
      # The archives come first, so that nothing is pushed unless every platform builds.
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
          if-no-files-found: error
          overwrite: true # for a second attempt
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          # ko writes Docker's configuration file, which Helm reads too.
          ko=$(go run ./internal/testenv/cmd/tool ko)
          printenv TOKEN | "$ko" login "${IMAGE_REPO%%/*}" --username "$GITHUB_ACTOR" --password-stdin
      # The chart names the image, so the image has to be there first.
      - run: make image
      - name: Push the chart
        run: |
          helm=$(go run ./internal/testenv/cmd/tool helm4)
          "$helm" push "dist/keeper-${VERSION#v}.tgz" "$CHARTS"

  # This job may write to the repository, so it runs none of the repository's code.
  release:
    needs: [names, registry]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          VERSION: ${{ needs.names.outputs.version }}
          PRERELEASE: ${{ needs.names.outputs.prerelease }}
          IMAGE_REPO: ${{ needs.names.outputs.image }}
          CHARTS: ${{ needs.names.outputs.charts }}
          RELEASE_URL: ${{ needs.names.outputs.downloads }}
        run: |
          cat > notes.md <<NOTES
          Before an upgrade, read the steps in the [changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$VERSION/CHANGELOG.md).
          Install in one of these ways:

          ~~~sh
          # With the binary from an archive below
          keeper install --image $IMAGE_REPO:$VERSION   # a first install needs no --image

          # With Helm
          helm upgrade --install keeper $CHARTS/keeper --version ${VERSION#v} -n keeper-system --create-namespace

          # With kubectl
          kubectl apply -f $RELEASE_URL/install.yaml
          ~~~
          NOTES
          gh release create "$VERSION" dist/* --verify-tag --prerelease="$PRERELEASE" --title "Keeper $VERSION" --notes-file notes.md
