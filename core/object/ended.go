package object

import (
	"slices"
	"strings"
)

// The API server can refuse to delete an object that has no tag: a policy's rule goes by names and labels, and the
// register by UIDs. So the end of such a keep has to show on the object, for as long as one of those still has it.
const (
	// EndedKey holds the object's UID, so that a copy means nothing. Then may follow, after commas, leftBehindWord and the names of policies.
	EndedKey       = "keeper.dev/keep-ended"
	leftBehindWord = "left behind"
)

// EndedField is that annotation.
var EndedField = Annotation(EndedKey)

// Ended is what it says.
type Ended struct {
	// Present is false if the object does not have it. By itself it frees the object from the register.
	Present bool
	// Policies are those whose keep has ended although their rule may select the object.
	Policies []string
	// LeftBehind is true if the object had lost its app or its owner by then.
	LeftBehind bool
}

// Ended reads the annotation.
func (o *Object) Ended() Ended {
	value, has := o.Lookup(EndedField)
	if !has {
		return Ended{}
	}
	words := strings.Split(value, ",")
	if words[0] != string(o.UID) {
		return Ended{}
	}
	ended := Ended{Present: true, LeftBehind: slices.Contains(words, leftBehindWord)}
	ended.Policies = slices.DeleteFunc(words[1:], func(word string) bool { return word == leftBehindWord })
	return ended
}

// WantEnded makes the annotation say so. It leaves alone one that was copied from another object, which Git may be applying.
func (p *Patch) WantEnded(ended Ended) {
	words := []string{string(p.Object.UID)}
	if ended.LeftBehind {
		words = append(words, leftBehindWord)
	}
	switch {
	case ended.Present:
		p.Want(EndedField, strings.Join(append(words, ended.Policies...), ","))
	case p.Object.Ended().Present:
		p.Remove(EndedField)
	}
}
