// Package argocd is the adapter for Argo CD's Applications. Argo CD goes by the live objects, so a marker makes it skip one.
package argocd

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Dialect is Argo CD's.
const Dialect object.Dialect = "argocd"

const (
	tool, appKind = "Argo CD", "application"

	prefix                  = "argocd.argoproj.io"
	optionsKey, keepOptions = prefix + "/sync-options", "Prune=false,Delete=false"
	hookKey                 = prefix + "/hook"
)

var (
	// Kind is that of Applications.
	Kind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	setKind = schema.GroupKind{Group: Kind.Group, Kind: "ApplicationSet"}

	trackingID = object.Annotation(prefix + "/tracking-id")
	// instanceLabels take its place under label tracking: the one that Argo CD's manual and chart suggest, and the default.
	instanceLabels      = []object.Field{object.Label(prefix + "/instance"), chartsInstanceLabel}
	chartsInstanceLabel = object.Label("app.kubernetes.io/instance")
	// ignoreExtraneous keeps an Application Synced over an object that it may not prune.
	ignoreExtraneous = object.Mark{Key: prefix + "/compare-options", Value: "IgnoreExtraneous"}
)

// Applications implements app.Tool.
type Applications struct{}

// Names implements app.Adapter.
func (Applications) Names() object.Names {
	var hooks []object.Disposable
	for _, kind := range []schema.GroupKind{object.JobKind, object.PodKind, object.SecretKind, object.ConfigMapKind} {
		hooks = append(hooks, object.Disposable{Kind: kind, Has: object.Annotation(hookKey)})
	}
	return object.Names{
		Markers: []object.Marker{{Dialect: Dialect, Key: optionsKey, Values: []string{"Prune=false", "Delete=false"}, List: true, Trim: true}},
		Pruner: &object.Pruner{
			Dialect: Dialect, Name: tool, Sign: trackingID, Manager: "argocd-controller",
			Marker: object.Mark{Key: optionsKey, Value: keepOptions}, Calm: ignoreExtraneous,
			MindsLoneLabel: true, MarksWhenDropped: true, HalfKeep: halfKeep,
		},
		Outlast:          map[string]string{optionsKey: keepOptions, ignoreExtraneous.Key: ignoreExtraneous.Value},
		AnnotationPrefix: prefix,
		AppliedBy:        appliedBy,
		Disposables:      hooks,
	}
}

// appliedBy trusts a label only on what Argo CD has written, since most charts have the same.
func appliedBy(o *object.Object) (object.AppKey, bool) {
	if !applied(o) {
		return object.AppKey{}, false
	}
	for _, sign := range signFields(o) {
		if o.Has(sign) {
			return keyIn(o.Get(sign)), true
		}
	}
	return object.AppKey{}, false
}

func applied(o *object.Object) bool {
	for _, p := range o.Pruners() {
		if p.Dialect == Dialect {
			return true
		}
	}
	return false
}

// signFields lists the keys that may name the object's Application.
func signFields(o *object.Object) []object.Field {
	if o.Has(trackingID) {
		return []object.Field{trackingID}
	}
	return instanceLabels
}

// signs lists the keys by which an Application tracks the object.
func signs(o *object.Object, key object.AppKey) (fields []object.Field) {
	for _, sign := range signFields(o) {
		if o.Has(sign) && keyIn(o.Get(sign)).Means(key) {
			fields = append(fields, sign)
		}
	}
	return fields
}

// keyIn reads a tracking id or an instance label. They begin with NAME or, outside Argo CD's own namespace, with NAMESPACE_NAME.
func keyIn(sign string) object.AppKey {
	instance, _, _ := strings.Cut(sign, ":")
	if namespace, name, qualified := strings.Cut(instance, "_"); qualified {
		return object.NewAppKey(appKind, namespace, name)
	}
	return object.NewAppKey(appKind, "", instance)
}
