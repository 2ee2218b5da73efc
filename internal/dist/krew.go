package main

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	krewHead = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: keeper
spec:
  version: %s
  shortDescription: Make "keep this object" hold
  description: A marked object survives whatever removes its Helm release, and the removal still finishes.
  platforms:
`
	krewPlatform = `  - selector:
      matchLabels: {os: %s, arch: %q}
    uri: %q
    sha256: "%x"
    bin: %s
`
)

func (r *release) krewManifest(targets []target) []byte {
	text := fmt.Appendf(nil, krewHead, r.version)
	for _, t := range targets {
		text = fmt.Appendf(text, krewPlatform, t.os, t.arch, strings.TrimSuffix(r.url, "/")+"/"+t.archive, sha256.Sum256(r.files[t.archive]), t.binary)
	}
	return text
}
