package app

import (
	"fmt"

	"keeper.dev/keeper/core/object"
)

// Level says how a notice bears on the Retention's conditions.
type Level int

const (
	// Advice leaves the Retention Ready.
	Advice Level = iota
	// Waiting makes it Reconciling: the matter should end by itself.
	Waiting
	// Stalled makes it Stalled: somebody has to act.
	Stalled
)

// Notice is one thing to say about an app. Its message stays the same while the matter does.
type Notice struct {
	Level           Level
	Reason, Message string
	// TrueAnywhere is true if it holds where Keeper is not installed. Other notices speak of the guard or of seals.
	TrueAnywhere bool
	// FailsAudit is true if `keeper audit` counts it as a problem although it is only Advice.
	FailsAudit bool
	// Replaces, if set, is a kept object that its tool would replace as soon as the keep is taken back.
	Replaces object.Ref
}

// Anywhere sets TrueAnywhere.
func (n Notice) Anywhere() Notice { n.TrueAnywhere = true; return n }

// Failing sets FailsAudit.
func (n Notice) Failing() Notice { n.FailsAudit = true; return n }

// Noticef makes a notice.
func Noticef(level Level, reason, format string, args ...any) Notice {
	return Notice{Level: level, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// AuditNotice says that nothing is kept, because of audit mode.
func AuditNotice() Notice {
	return Noticef(Stalled, "AuditMode", "Keeper is in audit mode, so nothing is kept. To enforce, run: keeper install --mode enforce")
}

// GuardNotice says that the guard does not hold, and why.
func GuardNotice(problem string) Notice {
	return Noticef(Stalled, "GuardNotEnforced", "Kept objects are not safe from deletion, because %s.", problem)
}

// LeftoverNote is a sentence on an object that its tool has skipped, and whose keep has ended.
const LeftoverNote = "Its tool has skipped it and forgotten it, so it is a leftover until you delete it or put it back into Git."

// ReasonNotCovered is the reason of a Retention or a policy in a namespace that the settings leave out.
const ReasonNotCovered = "NamespaceNotCovered"

// NotCoveredNotice says that Keeper does nothing for something, such as "release shop/db".
func NotCoveredNotice(what string) Notice {
	return Noticef(Stalled, ReasonNotCovered,
		"Keeper is installed for other namespaces, so it guards nothing for %s. To change that, see --include-namespaces and --exclude-namespaces of keeper install.", what)
}
