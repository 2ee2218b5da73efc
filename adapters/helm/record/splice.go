package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// spliceMember replaces the value of one member of a JSON object and leaves every
// other byte alone, so that fields of any Helm version survive an edit.
func spliceMember(object []byte, key string, change func(old []byte) ([]byte, error)) ([]byte, error) {
	at, err := findMember(object, key)
	if err != nil {
		return nil, err
	}
	value, err := change(object[at.start:at.end])
	if err != nil {
		return nil, err
	}
	return slices.Concat(object[:at.start], value, object[at.end:]), nil
}

// member has the offsets of a value in a JSON object, and the end of the value before it; 0 if it is the first.
type member struct{ previousEnd, start, end int }

// findMember refuses a key that is there twice. Helm's decoder ignores the case of a key, and mixes
// the values of a repeated one, so an edit to just one of those might not be the one that Helm reads.
func findMember(object []byte, key string) (at member, err error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return at, errNotJSON
	}
	var previousEnd, found int
	for decoder.More() {
		token, err := decoder.Token()
		var size length
		if err != nil || decoder.Decode(&size) != nil {
			return at, errNotJSON
		}
		end := int(decoder.InputOffset())
		if name, _ := token.(string); strings.EqualFold(name, key) {
			at = member{previousEnd: previousEnd, start: end - int(size), end: end}
			found++
		}
		previousEnd = end
	}
	if found != 1 {
		return at, fmt.Errorf("it has %d %q fields where Helm writes one", found, key)
	}
	return at, nil
}

// spliceElements replaces each element of a JSON array, and leaves the bytes between them alone.
func spliceElements(array []byte, change func(i int, old []byte) ([]byte, error)) ([]byte, error) {
	var out []byte
	i, done := 0, 0
	err := eachElement(array, func(element []byte, start int) error {
		value, err := change(i, element)
		out = append(append(out, array[done:start]...), value...)
		i, done = i+1, start+len(element)
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(out, array[done:]...), nil
}

// eachElement visits the elements of a JSON array, with their offsets. Null has none.
func eachElement(array []byte, visit func(element []byte, start int) error) error {
	decoder := json.NewDecoder(bytes.NewReader(array))
	if open, err := decoder.Token(); err != nil || open != nil && open != json.Delim('[') {
		return errNotJSON
	}
	for decoder.More() {
		var size length
		if decoder.Decode(&size) != nil {
			return errNotJSON
		}
		end := int(decoder.InputOffset())
		start := end - int(size)
		if err := visit(array[start:end], start); err != nil {
			return err
		}
	}
	return nil
}

// length decodes any JSON value into the length of its text, without copying it.
type length int

func (l *length) UnmarshalJSON(data []byte) error {
	*l = length(len(data))
	return nil
}
