package app

// ManifestReader is an Adapter that can read manifests as tools print them.
type ManifestReader interface {
	// ReadManifests takes the content of a file. Its errors name a line where they can, and quote nothing.
	ReadManifests(data []byte) (Manifests, error)
}
