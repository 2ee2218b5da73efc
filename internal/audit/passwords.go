package audit

import (
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
)

// These are about a claim that is still there at the next install, when its password no longer is.
const (
	claimOutlastsPassword Code = "ClaimOutlastsPassword"
	passwordWouldChange   Code = "PasswordWouldChange"
)

// passwordsOf lists the Secrets that the pods of a claim use.
func (a *auditor) passwordsOf(claim object.Ref) (secrets []object.Ref) {
	for _, user := range a.users.Of(claim) {
		for _, name := range user.Secrets {
			if ref := object.NewRef(object.SecretKind, claim.Namespace, name); a.seen[ref] != nil && !slices.Contains(secrets, ref) {
				secrets = append(secrets, ref)
			}
		}
	}
	slices.SortFunc(secrets, object.CompareRefs)
	return secrets
}

// uninstallOf finds the release whose uninstall deletes a Secret. One that a tool applies from Git has its value there, and is not lost.
func (a *auditor) uninstallOf(secret object.Ref) (cascade.Threat, bool) {
	threat, removed := a.removalOf(secret)
	return threat, removed && threat.App.IsRelease()
}

func (a *auditor) goesWith(claim object.Ref, app object.AppKey) bool {
	return slices.ContainsFunc(a.threats[claim], func(t cascade.Threat) bool { return t.App != nil && *t.App == app })
}

func (a *auditor) passwordsGoingWith(claim object.Ref) []object.Ref {
	return slices.DeleteFunc(a.passwordsOf(claim), func(secret object.Ref) bool {
		threat, removed := a.uninstallOf(secret)
		return !removed || !a.goesWith(claim, *threat.App)
	})
}

// checkOutlastedPasswords gives one finding to each such Secret, for all its claims.
func (a *auditor) checkOutlastedPasswords(told map[object.Ref]bool) {
	claims := map[object.Ref][]object.Ref{}
	for _, claim := range a.claims {
		for _, secret := range a.passwordsOf(claim.Ref) {
			if !claim.Deleting && !isDisposable(claim) && !told[secret] && !a.seen[secret].SaysNo() {
				claims[secret] = append(claims[secret], claim.Ref)
			}
		}
	}
	for ref, refs := range claims {
		a.checkPassword(a.seen[ref], refs)
	}
}

func (a *auditor) checkPassword(secret *object.Object, claims []object.Ref) {
	ref := secret.Ref
	outlasting := func(app object.AppKey) []object.Ref {
		return slices.DeleteFunc(claims, func(claim object.Ref) bool { return a.goesWith(claim, app) })
	}
	threat, removed := a.uninstallOf(ref)
	drawer := slices.IndexFunc(a.Listers(ref), func(r *inventory.App) bool { return r.Entry(ref).Drawn })
	switch {
	case a.Guard.Keeps(secret) && !removed: // Keeper freezes it
	case removed:
		if claims = outlasting(*threat.App); len(claims) > 0 {
			a.note(claimOutlastsPassword, &ref, a.keepFix(threat, secret),
				"%s goes %s, which leaves %s. If the chart generates a new password at the next install, that does not open the old data.", ref, threat.When(), phrase.Some(claims, mostNamed))
			a.relate(claims...)
		}
	case secret.IsHook():
		a.note(passwordWouldChange, &ref, fix{text: "Give the chart a fixed password, or a Secret of your own with a value such as existingSecret. A hook cannot be kept."},
			"%s is a Helm hook, and is made anew %s. If the chart generates a new password then, that does not open %s.", ref, nextRun(secret), phrase.Some(claims, mostNamed))
		a.relate(claims...)
	case drawer >= 0:
		key := a.Listers(ref)[drawer].Key
		remedy := fix{text: "Give the chart a fixed password or existingSecret, or enforce keeps with keeper install, which refuses that change."}
		if a.Guard.Covers(secret) {
			remedy = fix{"Keep it, so that the guard refuses that change:", a.on(ref, "keeper", "keep")}
		}
		if claims = outlasting(key); len(claims) > 0 {
			a.note(passwordWouldChange, &ref, remedy,
				"%s outlasts %s, but has a value that the chart seems to generate. Unless the chart looks up the old one, the next install overwrites it with one that does not open %s.",
				ref, key.Title(), phrase.Some(claims, mostNamed))
			a.relate(claims...)
		}
	}
}
