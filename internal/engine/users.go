package engine

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// These have values of type *object.User. The controller watches each only from the moment that a kept claim calls for it.
var (
	pods         = userSource(object.PodKind, true)
	statefulSets = userSource(schema.GroupKind{Group: "apps", Kind: "StatefulSet"}, false)
	// userSources have, beside Pods, the workloads that may have none just now.
	userSources = []app.Source{
		pods, statefulSets, userSource(deploymentKind, true), userSource(schema.GroupKind{Group: "batch", Kind: "CronJob"}, true),
	}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
)

func userSource(kind schema.GroupKind, bare bool) app.Source {
	return app.Source{Kind: kind, Bare: bare, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
		uses := object.ReadUses(u.Object)
		if uses == nil {
			return app.Digest{Idle: true}, nil
		}
		phase, staying := object.Mapping(u.Object).Child("status").Text("phase"), u.GetDeletionTimestamp() == nil
		user := &object.User{Pods: *uses, Running: kind == object.PodKind && staying && phase != "Succeeded" && phase != "Failed"}
		if kind == object.PodKind && !user.Running && len(user.Claims) == 0 {
			return app.Digest{Idle: true}, nil // it will read its Secrets no more
		}
		if kind.Group == deploymentKind.Group && staying {
			user.Workload = kind.Kind + "/" + u.GetName()
		}
		return app.Digest{Value: user}, nil
	}}
}

// readUsers adds the users of one kind in a namespace to the snapshot, once.
func (o *observation) readUsers(ctx context.Context, from app.Reader, source app.Source, namespace string) error {
	place := cluster.Any(source.Kind, namespace)
	err, read := o.usersRead[place]
	if !read {
		var found []app.Found
		found, err = from.Read(ctx, source, place)
		for _, user := range found {
			o.Users.Add(user.Value.(*object.User))
		}
		o.usersRead[place], o.UsersUnknown = err, o.UsersUnknown || err != nil
	}
	return err
}

// timedUsers finds the Pods beside the claims whose retainFor is running, or for which a policy's keep has ended.
func (o *observation) timedUsers(ctx context.Context) {
	claims := decide.TimedClaims(o.Snapshot)
	for _, ref := range slices.SortedFunc(maps.Keys(o.Objects), object.CompareRefs) {
		if obj := o.Objects[ref].Object; obj != nil && obj.IsClaim() && len(obj.Ended().Policies) > 0 {
			claims = append(claims, ref)
		}
	}
	for _, claim := range claims {
		if err := o.readUsers(ctx, reader{o}, pods, claim.Namespace); err != nil {
			o.noteDependentsUnknown(claim)
			if notice := usersUnknown(pods, claim.Namespace, err); !slices.Contains(o.Notices, notice) {
				o.Notices = append(o.Notices, notice)
			}
		}
	}
}

func usersUnknown(source app.Source, namespace string, err error) app.Notice {
	return app.Noticef(app.Waiting, "DependenciesUnknown",
		"The %ss of namespace %s cannot be read: %s. What is kept stays kept.", source.Kind.Kind, namespace, phrase.Cause(err))
}

// holders looks at the claims that the tags of Secrets name.
func (o *observation) holders(ctx context.Context) {
	var claims []object.Ref
	for _, seen := range o.Objects {
		if seen.Object == nil || !o.LeadsBack(seen.Object) {
			continue
		}
		if claim, ok := seen.Object.KeptWith(); ok {
			claims = append(claims, claim)
		}
	}
	o.look(ctx, claims...)
}

// podSecrets looks at the Secrets that the pods of kept claims use, where the app's record does not tell all. And for a Secret
// of the app's that is kept for another's claim, it looks at the claims beside which it is used. It reports whether it has read anything.
func (o *observation) podSecrets(ctx context.Context, dependents, kept []*object.Object) bool {
	recorded := slices.Concat(o.Content().Pods(), o.Pods)
	claims := slices.DeleteFunc(slices.Clone(dependents), func(claim *object.Object) bool { return !claim.IsClaim() || o.recordTellsAll(recorded, claim.Ref) })
	secrets := slices.DeleteFunc(slices.Clone(kept), func(secret *object.Object) bool { _, ok := secret.KeptWith(); return !ok })
	var from app.Reader = reader{o}
	if o.cache != nil {
		from = watched{reader{o}} // a second look at every Pod would cost more than it could save
	}
	var refs []object.Ref
	for _, obj := range slices.Concat(claims, secrets) {
		for _, source := range userSources {
			// A command's user need not be allowed to read all that the controller does.
			if err := o.readUsers(ctx, from, source, obj.Ref.Namespace); err != nil && o.Reporter != nil {
				o.notify(usersUnknown(source, obj.Ref.Namespace, err))
			}
		}
		if obj.IsClaim() {
			refs = append(refs, o.SecretsUsedWith(obj.Ref)...)
		} else {
			refs = append(refs, o.Users.ClaimsUsedWith(obj.Ref)...)
		}
	}
	o.look(ctx, refs...)
	return len(claims)+len(secrets) > 0
}

// recordTellsAll reports whether pods of the installed app mount the claim, and use only Secrets that the app lists.
func (o *observation) recordTellsAll(recorded []object.Pods, claim object.Ref) (mounted bool) {
	for _, pods := range recorded {
		if o.Gone() || o.NamesOnly() || !pods.Mounts(claim) {
			continue
		}
		if slices.ContainsFunc(pods.Secrets, func(name string) bool {
			return !o.Content().Lists(object.NewRef(object.SecretKind, claim.Namespace, name))
		}) {
			return false
		}
		mounted = true
	}
	return mounted
}
