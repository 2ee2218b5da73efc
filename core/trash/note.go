package trash

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// The default: a volume waits for as long as it had lived, within these bounds.
const (
	shortestDefault = time.Hour
	longestDefault  = 7 * 24 * time.Hour
)

// Wait is how long a volume stays in the trash: the longer of the times that are set. The zero value is no trash.
type Wait struct {
	// Default is true if the default applies.
	Default bool `json:"default,omitempty"`
	// Seconds is the time that the TrashPolicy of that name gives.
	Seconds int64  `json:"seconds,omitempty"`
	Policy  string `json:"policy,omitempty"`
}

// None is true for a volume that gets no trash.
func (w Wait) None() bool { return !w.Default && w.Seconds <= 0 }

func (w Wait) orLonger(other Wait) Wait {
	if other.Seconds > w.Seconds {
		w.Seconds, w.Policy = other.Seconds, other.Policy
	}
	w.Default = w.Default || other.Default
	return w
}

// Until is when the time is up for a volume whose claim is deleted now. One that was restored has at least what was left of its last stay.
func (w Wait) Until(v *Volume, now time.Time) time.Time {
	length := time.Duration(w.Seconds) * time.Second
	if w.Default {
		length = max(length, min(max(now.Sub(v.Created), shortestDefault), longestDefault))
	}
	return roundUp(now.Add(max(length, v.floor(now).Sub(now))))
}

// roundUp gives the next whole second, since stored times have no more and must not come early.
func roundUp(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second).UTC() }

// NotePrefix comes before the claim's UID in a Note's JSON. The hold cannot parse that, and goes by its beginning.
const NotePrefix = `{"claim":"`

// Note is what Keeper writes on a bound volume, to have it once the claim and its Namespace are gone.
type Note struct {
	Claim types.UID `json:"claim"`
	Wait
	// App is the claim's app, as in "release shop/db".
	App string `json:"app,omitempty"`
	// Parent is what the alerts of the claim's tool select, such as a HelmRelease.
	Parent *object.Ref `json:"parent,omitempty"`
	// The rest is for making the claim again, so that its tool takes it for its own.
	Labels      map[string]string                   `json:"labels,omitempty"`
	Annotations map[string]string                   `json:"annotations,omitempty"`
	Request     int64                               `json:"request,omitempty"`
	AccessModes []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`
}

// mostNoteBytes keeps one tenant's labels from filling a volume's annotations.
const mostNoteBytes = 16 << 10

// NewNote describes a claim.
func NewNote(o *object.Object, claim *Claim, wait Wait) Note {
	note := Note{Claim: o.UID, Wait: wait, Request: claim.Request, AccessModes: claim.AccessModes}
	if key, ok := o.App(); ok {
		note.App = key.Title()
	} else if keys := o.AppliedBy(); len(keys) > 0 {
		note.App = keys[0].Title()
	}
	if note.Labels, note.Annotations = o.Ownership(); len(note.encode()) > mostNoteBytes {
		note.App, note.Labels, note.Annotations = "", nil, nil
	}
	return note
}

func (n Note) encode() string {
	data, _ := json.Marshal(n) // it has only strings and numbers
	return string(data)
}

// LastNote returns the volume's note, which may be about an earlier claim. It is zero if there is none that can be read.
func (v *Volume) LastNote() (note Note) {
	if json.Unmarshal([]byte(v.note), &note) != nil {
		return Note{}
	}
	return note
}

// Note returns the volume's note, if that is about its present claim.
func (v *Volume) Note() (Note, bool) {
	if note := v.LastNote(); v.noted && note.Claim == v.ClaimUID {
		return note, true
	}
	return Note{}, false
}
