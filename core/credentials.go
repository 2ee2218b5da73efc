package core

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// serviceAccountKey is on a Secret that holds a service account's token. Kubernetes deletes it with the account.
const serviceAccountKey = "kubernetes.io/service-account.name"

// credentials ties a kept claim to all the Secrets that its app has: any of them may be the key to what is on the disk.
func (j *judge) credentials() []Need {
	if !j.Settings.Depends(DependSecrets) {
		return nil
	}
	secrets := slices.DeleteFunc(slices.Clone(j.verdicts), func(v *verdict) bool {
		return !v.member || v.ref.GroupKind() != SecretKind || v.object.has(field{key: serviceAccountKey})
	})
	pods := slices.Concat(j.Content().Pods(), j.Pods)
	deployed := j.status() == StatusDeployed
	var needs []Need
	for _, claim := range j.verdicts {
		if claim.ref.GroupKind() != ClaimKind || !claim.holds() && claim.outcome != unknown {
			continue
		}
		mounted := !j.gone() && slices.ContainsFunc(pods, func(p Pods) bool { return p.Mounts(claim.ref) })
		remembers := func(secret *verdict) bool {
			return (claim.member || claim.ref.Namespace == secret.ref.Namespace) && secret.wasHeldBy(claim.ref)
		}
		// A claim that has left its release needs the Secrets of its own time, and not those that came later.
		takesListed := mounted || claim.member && (claim.listed || !slices.ContainsFunc(secrets, remembers))
		for _, secret := range secrets {
			// An app that goes on running on the claim without the Secret has no more use for it.
			superseded := !secret.listed && deployed && mounted && !j.Content().refersTo(secret.ref) &&
				!slices.ContainsFunc(pods, func(p Pods) bool { return p.reads(secret.ref) })
			if secret.listed && takesListed || remembers(secret) && !superseded {
				needs = append(needs, Need{Holder: claim.ref, Needed: secret.ref})
			}
		}
	}
	return needs
}

func (c *Content) refersTo(secret Ref) bool {
	return slices.ContainsFunc(c.Documents, func(doc Document) bool { return slices.Contains(doc.SecretNames, secret.Name) })
}

// UntiedSecrets lists the Secrets that a removed release kept for a claim which no Retention remembers. Any kept claim beside one may be that claim.
func (s *Snapshot) UntiedSecrets() []*Object {
	if !s.gone() {
		return nil
	}
	return slices.DeleteFunc(s.Own(), func(o *Object) bool {
		return o.Ref.GroupKind() != SecretKind || !o.Dependent() ||
			slices.ContainsFunc(s.Memory().Wishes, func(w v1alpha1.Wish) bool { return w.ObjectReference == o.Ref })
	})
}

func (v *verdict) wasHeldBy(claim Ref) bool {
	if v.wish == nil {
		return v.object.Dependent() && claim.Namespace == v.ref.Namespace
	}
	return slices.ContainsFunc(v.wish.Causes, func(c v1alpha1.Cause) bool { return c.Holder != nil && *c.Holder == claim })
}
