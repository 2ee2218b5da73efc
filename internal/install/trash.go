package install

import (
	"strings"

	"keeper.dev/keeper/core/object"
)

// TrashNotice says what becomes of a deleted claim's disk, one sentence to a line. turnOff says how this route turns the trash off.
// The chart's NOTES.txt says the same.
func TrashNotice(s object.Settings, turnOff string) []string {
	switch {
	case s.Audit:
		return []string{"In audit mode no volume goes to the trash, and none is purged from it."}
	case s.NoTrash:
		return []string{"The trash is off: a deleted claim's disk goes at once, unless it is kept or a TrashPolicy gives it time."}
	}
	return []string{
		"The trash is on: a deleted claim's disk stays for as long as it had lived, at least an hour and at most seven days.",
		"On a short-lived cluster " + turnOff + ", or its disks outlast it.",
	}
}

// TrashComment is TrashNotice for the top of a manifest.
func TrashComment(s object.Settings, turnOff string) string {
	return "# " + strings.Join(TrashNotice(s, turnOff), "\n# ") + "\n"
}

// The ways to turn the trash off.
const (
	OffByFlag = "give --trash=false to keeper install"
	// OffByPolicy is for manifests that take no settings.
	OffByPolicy = "add a TrashPolicy with retainFor: 0"
)
