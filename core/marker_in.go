package core

// In reports whether the marker says keep in an object's labels or annotations, whoever wrote it.
func (m Marker) In(labels, annotations map[string]string) bool {
	if m.Label {
		return m.match(labels[m.Key]) != ""
	}
	return m.match(annotations[m.Key]) != ""
}
