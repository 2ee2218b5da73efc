package fleet

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

func TestUnasked(t *testing.T) {
	var (
		crd      = object.NewRef(object.CRDKind, "", "widgets.example.com")
		otherCRD = object.NewRef(object.CRDKind, "", "gadgets.example.com")
		claim    = object.NewRef(object.ClaimKind, "shop", "data")
		role     = object.Ref{Group: "rbac.authorization.k8s.io", Kind: "Role", Namespace: "shop", Name: "reader"}
		service  = object.Ref{Kind: "Service", Namespace: "shop", Name: "db"}
		namesake = object.Ref{Group: "example.com", Kind: "CustomResourceDefinition", Name: "other"}
	)
	type documents = []manifest.Document
	kept := func(ref object.Ref) manifest.Document { return manifest.Document{Ref: ref, Keep: true} }
	for name, tc := range map[string]struct {
		reason             string
		documents          documents
		notFleets, notBare bool
		want               []object.Ref
	}{
		"Leak": {
			reason:    "Each document after the first CRD got a keep.",
			documents: documents{{Ref: claim}, kept(crd), kept(role), kept(service)}, want: []object.Ref{role, service},
		},
		"BeforeTheCRD": {
			reason:    "The leak does not reach back, so someone asked for this keep.",
			documents: documents{kept(claim), kept(crd), kept(role)}, want: []object.Ref{role},
		},
		"FileOrder": {
			reason:    "In raw YAML any kind can follow, and a later CRD was meant to be kept.",
			documents: documents{kept(crd), kept(claim), kept(otherCRD), kept(role)}, want: []object.Ref{claim, role},
		},
		"Cleared": {
			reason:    "A leak that Keeper has cleared is still one, or the clearing would be undone.",
			documents: documents{kept(crd), {Ref: role, Keep: true, Edit: manifest.Edit{Unkeep: true}}}, want: []object.Ref{role},
		},
		"Gap":         {reason: "A leak skips nothing.", documents: documents{kept(crd), kept(role), {Ref: service}}},
		"UnkeptCRD":   {reason: "With deleteCRDResources there was no stamp to leak.", documents: documents{{Ref: crd}, kept(role)}},
		"NoCRD":       {reason: "Only a CRD set it off.", documents: documents{kept(role), kept(service)}},
		"Namesake":    {reason: "A kind of another group is no CRD.", documents: documents{kept(namesake), kept(role)}},
		"OnlyCRDs":    {reason: "Their keeps were meant.", documents: documents{kept(crd), kept(otherCRD)}},
		"Empty":       {reason: "There is nothing to find."},
		"AnotherTool": {reason: "Only Fleet leaked.", documents: documents{kept(crd), kept(role)}, notFleets: true},
		"NotBare":     {reason: "A newer agent wrote it, or the chart may have asked.", documents: documents{kept(crd), kept(role)}, notBare: true},
	} {
		t.Run(name, func(t *testing.T) {
			content := &helm.Content{Documents: tc.documents, Bare: !tc.notBare}
			if !tc.notFleets {
				content.ChartAnnotations = map[string]string{BundleIDKey: "db"}
			}
			if diff := cmp.Diff(tc.want, leaked(content)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}
