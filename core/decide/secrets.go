package decide

import (
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a kept claim depends on all the Secrets that its app has, since any of them may be the key to what is on the disk.

func (d *Decision) secretNeeds() []app.Need {
	if !d.Settings.Depends(object.DependSecrets) {
		return nil
	}
	if d.Unmanaged() {
		return d.podSecretNeeds()
	}
	secrets := slices.DeleteFunc(slices.Clone(d.Verdicts), func(v *Verdict) bool {
		return !v.Own || v.Ref.GroupKind() != object.SecretKind || v.Object.IsServiceAccountToken()
	})
	pods := slices.Concat(d.Content().Pods(), d.Pods)
	dropped := map[object.Ref]bool{}
	for _, secret := range secrets {
		dropped[secret.Ref] = d.runsWithout(secret, pods)
	}
	needs := d.podSecretNeeds()
	for _, claim := range d.Verdicts {
		if claim.Ref.GroupKind() != object.ClaimKind || !claim.keepsDependencies() && claim.Outcome != Unknown {
			continue
		}
		mounted := !d.Gone() && slices.ContainsFunc(pods, func(p object.Pods) bool { return p.Mounts(claim.Ref) })
		neededBefore := func(secret *Verdict) bool {
			// A tag that names a cause does not name the dependents. If the Retention is lost, such a Secret may be the password as well.
			mayBeForgotten := d.Gone() && claim.Own && secret.Remembered == nil && secret.Object.Tagged()
			return mayBeForgotten || (claim.Own || claim.Ref.Namespace == secret.Ref.Namespace) && secret.wasKeptFor(claim.Ref)
		}
		// A claim that has left its app keeps the Secrets that were already kept for it, and gets none that came later.
		needsCurrent := mounted || claim.Own && (claim.Listed || !slices.ContainsFunc(secrets, neededBefore))
		for _, secret := range secrets {
			// An app that goes on running on the claim without the Secret has no more use for it.
			superseded := mounted && dropped[secret.Ref]
			secret.Superseded = secret.Superseded || superseded && neededBefore(secret)
			unused := (!claim.Own || d.NamesOnly()) && (d.runsOnClaimWithout(claim.Ref, secret) || d.hasSuccessor(claim, secret, secrets))
			superseded = superseded || unused && d.State() == app.Installed || !secret.Listed && madeForOneRun(secret.Object)
			// One Kustomization may apply a whole cluster.
			near := !d.NamesOnly() || secret.Ref.Namespace == claim.Ref.Namespace
			if secret.Listed && needsCurrent && near || neededBefore(secret) && !superseded {
				needs = append(needs, app.Need{Dependent: claim.Ref, Needed: secret.Ref})
			}
		}
	}
	return needs
}

// runsWithout reports whether the app is installed, and neither lists the Secret nor refers to it.
func (d *Decision) runsWithout(secret *Verdict, pods []object.Pods) bool {
	return !secret.Listed && d.State() == app.Installed && !d.NamesOnly() &&
		!slices.ContainsFunc(d.Content().Entries, func(e app.Entry) bool { return slices.Contains(e.SecretNames, secret.Ref.Name) }) &&
		!slices.ContainsFunc(pods, func(p object.Pods) bool { return p.Reads(secret.Ref) })
}

func (v *Verdict) wasKeptFor(claim object.Ref) bool {
	forgotten := v.Remembered == nil && v.Object.KeptAsDependency() && claim.Namespace == v.Ref.Namespace
	inTag, named := v.Object.KeptWith()
	return forgotten || v.causeOfHolder(claim) != nil || named && inTag == claim
}

// SecretsOfForgottenClaims lists the Secrets that a removed app may have kept for a claim which no Retention remembers.
// Any kept claim in their namespace may be that claim.
func SecretsOfForgottenClaims(s *app.Snapshot) []*object.Object {
	if !s.Gone() {
		return nil
	}
	return slices.DeleteFunc(s.Own(), func(o *object.Object) bool { return !claimsAreForgotten(s, o) })
}

func claimsAreForgotten(s *app.Snapshot, o *object.Object) bool {
	mayBePassword := o.KeptAsDependency() || o.Tagged() && !s.Unmanaged()
	return s.Gone() && o.Ref.GroupKind() == object.SecretKind && mayBePassword && s.Remembered(o.Ref) == nil
}
