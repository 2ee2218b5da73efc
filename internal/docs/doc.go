// Package docs generates the API reference, and its tests hold the manual against the code.
package docs

//go:generate go run ./gen ../../charts/keeper/generated/crds ../../docs/api.md
