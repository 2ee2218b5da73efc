package app

import (
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// IsRefusal reports whether a tool's message quotes a refusal by one of Keeper's admission policies.
func IsRefusal(message string) bool {
	return strings.Contains(message, "ValidatingAdmissionPolicy 'keeper-")
}

const reasonReplacement = "ReplacementRefused"

// ReplacementNotice says that a tool fails, because it wants to delete a kept object and create it anew. option is what asks for that.
func ReplacementNotice(tool string, ref object.Ref, option string) Notice {
	return Noticef(Stalled, reasonReplacement,
		"%s fails, because %s has it replace %s, which is kept. The replacement would destroy it with its data. "+
			"Undo the change in Git, or give the new object another name, or let this one be destroyed with: %s --force",
		tool, option, phrase.OneLine(ref.String()), ObjectCommand("unkeep", ref))
}

// StandingReplacements repeats those notices from the Retention. It is for while the tool tries again, and says nothing of its last try.
func (s *Snapshot) StandingReplacements() (notices []Notice) {
	if s.Retention == nil {
		return nil
	}
	for _, n := range s.Retention.Status.Notices {
		if n.Reason == reasonReplacement {
			notices = append(notices, Notice{Level: Stalled, Reason: n.Reason, Message: n.Message})
		}
	}
	return notices
}

// RemoteNotice says that a parent asks for keeps in a cluster that Keeper cannot see. through is the setting that names that cluster.
func RemoteNotice(parent object.Ref, through string) Notice {
	return Noticef(Stalled, "RemoteCluster",
		"%s installs into another cluster through %s, so %s keeps nothing. Run Keeper in that cluster, and mark the objects or use a KeepPolicy there.",
		parent, through, object.ChildrenKey)
}

// ObjectCommand is one of Keeper's, about an object or an app, to be pasted into a shell.
func ObjectCommand(verb string, ref object.Ref) string {
	words := []string{"keeper", verb, Argument(ref)}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return phrase.Command(words...)
}

// Argument names an object or an app on the command line, less its namespace.
func Argument(ref object.Ref) string {
	if ref.GroupKind() == object.ClaimKind {
		return "pvc/" + ref.Name
	}
	return strings.ToLower(ref.GroupKind().String()) + "/" + ref.Name
}
