package decide

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a kept claim also depends on the Secrets that its pods use, whoever made those. Such a Secret stays
// kept when the pods go, and is freed once a Deployment or a StatefulSet that used it runs on the claim without it.

func (d *Decision) podSecretNeeds() (needs []app.Need) {
	for _, v := range d.Verdicts {
		switch {
		case v.Ref.GroupKind() == object.ClaimKind && (v.keepsDependencies() || v.Outcome == Unknown):
			for _, secret := range d.SecretsUsedWith(v.Ref) {
				if used := d.byRef[secret]; used != nil && used.Object != nil && outlastsItsPods(used.Object) {
					needs = append(needs, app.Need{Dependent: v.Ref, Needed: secret})
				}
			}
		case v.Ref.GroupKind() == object.SecretKind && v.Own && d.Unmanaged() && !madeForOneRun(v.Object):
			for _, claim := range v.holders() {
				if !d.runsOnClaimWithout(claim, v) {
					needs = append(needs, app.Need{Dependent: claim, Needed: v.Ref})
				}
			}
		}
	}
	return needs
}

// outlastsItsPods is false for a Secret that is made for one Pod, one Job or one step of a chart.
func outlastsItsPods(secret *object.Object) bool {
	return !secret.IsServiceAccountToken() && !secret.IsHook() && !madeForOneRun(secret)
}

// madeForOneRun may turn true after the Secret was kept: the owner's UID is known only once its Pod, which needs the Secret, is there.
func madeForOneRun(secret *object.Object) bool {
	return slices.ContainsFunc(secret.Owners, func(owner metav1.OwnerReference) bool {
		kind := object.OwnerRef(secret, owner).GroupKind()
		return kind == object.PodKind || kind == object.JobKind
	})
}

// runsOnClaimWithout reports whether a workload that used the Secret still mounts the claim, and nothing that mounts it uses the Secret.
// Any other workload proves nothing: it may be there to back up or to rescue the data, after the app has gone.
func (d *Decision) runsOnClaimWithout(claim object.Ref, secret *Verdict) bool {
	users, former := d.Users.Of(claim), secret.usedBy(claim)
	return !d.UsersUnknown && slices.ContainsFunc(users, func(u *object.User) bool { return slices.Contains(former, u.Workload) }) &&
		!slices.ContainsFunc(users, func(u *object.User) bool { return u.Reads(secret.Ref) })
}

// hasSuccessor is for a Secret that no workload has used with the claim, in an app whose record does not show its pods. The app still runs
// on the claim, nothing reads the Secret, and a workload that did now reads a Secret of the app's that is no older.
func (d *Decision) hasSuccessor(claim, secret *Verdict, secrets []*Verdict) bool {
	was := secret.causeOfHolder(claim.Ref)
	if was == nil || len(was.ReadBy) == 0 || d.UsersUnknown || len(d.Users.Reading(secret.Ref)) > 0 {
		return false
	}
	running := claim.Listed && slices.ContainsFunc(d.Users.Of(claim.Ref), func(u *object.User) bool { return u.Workload != "" })
	return running && slices.ContainsFunc(secrets, func(next *Verdict) bool {
		return next.Listed && next.Ref.Namespace == secret.Ref.Namespace && !next.Object.Created.Before(&secret.Object.Created) &&
			slices.ContainsFunc(d.Users.Reading(next.Ref), func(u *object.User) bool { return slices.Contains(was.ReadBy, u.Workload) })
	})
}

// UsedBy lists the workloads that use the Secret with the claim or, if none is seen to, that last did.
func (d *Decision) UsedBy(claim object.Ref, secret *Verdict) []string {
	if workloads := readers(d.Users.Of(claim), secret.Ref); len(workloads) > 0 {
		return workloads
	}
	return secret.usedBy(claim)
}

// ReadBy is the same for the workloads that read the Secret without the claim. Only hasSuccessor needs them.
func (d *Decision) ReadBy(claim object.Ref, secret *Verdict) []string {
	if !d.NamesOnly() || len(d.UsedBy(claim, secret)) > 0 {
		return nil
	}
	workloads := readers(d.Users.Reading(secret.Ref), secret.Ref)
	if was := secret.causeOfHolder(claim); len(workloads) == 0 && was != nil {
		return was.ReadBy
	}
	return workloads
}

func readers(users []*object.User, secret object.Ref) (workloads []string) {
	for _, u := range users {
		if u.Workload != "" && u.Reads(secret) {
			workloads = append(workloads, u.Workload)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(workloads)))
}

func (v *Verdict) usedBy(claim object.Ref) []string {
	if cause := v.causeOfHolder(claim); cause != nil {
		return cause.UsedBy
	}
	return nil
}

// causeOfHolder is what the Retention remembers of a claim's need of this Secret, or nil. Thousands of claims may share one Secret.
func (v *Verdict) causeOfHolder(claim object.Ref) *v1alpha1.Cause {
	if v.byHolder == nil {
		v.byHolder = map[object.Ref]*v1alpha1.Cause{}
		for i, cause := range slices.Backward(v.remembered()) {
			if cause.Holder != nil {
				v.byHolder[*cause.Holder] = &v.Remembered.Causes[i]
			}
		}
	}
	return v.byHolder[claim]
}

// holders lists the claims that a Secret has been kept for.
func (v *Verdict) holders() (claims []object.Ref) {
	for _, cause := range v.remembered() {
		if cause.Holder != nil {
			claims = append(claims, *cause.Holder)
		}
	}
	if claim, ok := v.Object.KeptWith(); ok {
		claims = append(claims, claim)
	}
	return claims
}
