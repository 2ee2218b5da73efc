package object

import "slices"

// WipedMarks lists those of the remembered marks that a forced replacement has taken off the object.
// The tag tells: a person who removes a mark leaves the tag, and a replacement takes both.
func (s Settings) WipedMarks(o *Object, remembered []Mark) []Mark {
	var wiped []Mark
	for _, m := range s.honoured(o) {
		tagSurvived := o.Tagged()
		if m.Label {
			tagSurvived = o.Has(TagLabelField)
		}
		// The object's own app never tags it as a dependency while it remembers a mark. So such a tag is new, and another app's.
		tagSurvived = tagSurvived && !o.KeptAsDependency()
		i := slices.IndexFunc(remembered, func(mark Mark) bool { return FieldOf(mark) == m.Field() })
		if tagSurvived || i < 0 || m.on(o) != "" {
			continue
		}
		// Only a value of the marker's own is ever written, whatever the Retention says.
		if value := m.match(remembered[i].Value); value != "" {
			wiped = append(wiped, Mark{Key: m.Key, Value: value, Label: m.Label})
		}
	}
	return wiped
}
