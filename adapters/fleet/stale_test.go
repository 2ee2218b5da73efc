package fleet

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/core"
)

func TestUnasked(t *testing.T) {
	var (
		crd      = core.NewRef(core.CRDKind, "", "widgets.example.com")
		otherCRD = core.NewRef(core.CRDKind, "", "gadgets.example.com")
		claim    = core.NewRef(core.ClaimKind, "shop", "data")
		role     = core.Ref{Group: "rbac.authorization.k8s.io", Kind: "Role", Namespace: "shop", Name: "reader"}
		service  = core.Ref{Kind: "Service", Namespace: "shop", Name: "db"}
		namesake = core.Ref{Group: "example.com", Kind: "CustomResourceDefinition", Name: "other"}
	)
	type documents = []core.Document
	kept := func(ref core.Ref) core.Document { return core.Document{Ref: ref, Keep: true} }
	for name, tc := range map[string]struct {
		reason             string
		documents          documents
		notFleets, notBare bool
		want               []core.Ref
	}{
		"Leak": {
			reason:    "Each document after the first CRD got a keep.",
			documents: documents{{Ref: claim}, kept(crd), kept(role), kept(service)}, want: []core.Ref{role, service},
		},
		"BeforeTheCRD": {
			reason:    "The leak does not reach back, so someone asked for this keep.",
			documents: documents{kept(claim), kept(crd), kept(role)}, want: []core.Ref{role},
		},
		"FileOrder": {
			reason:    "In raw YAML any kind can follow, and a later CRD was meant to be kept.",
			documents: documents{kept(crd), kept(claim), kept(otherCRD), kept(role)}, want: []core.Ref{claim, role},
		},
		"Cleared": {
			reason:    "A leak that Keeper has cleared is still one, or the clearing would be undone.",
			documents: documents{kept(crd), {Ref: role, Keep: true, Edit: core.Edit{Release: true}}}, want: []core.Ref{role},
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
			content := &core.Content{Documents: tc.documents, Bare: !tc.notBare}
			if !tc.notFleets {
				content.ChartAnnotations = map[string]string{BundleIDKey: "db"}
			}
			if diff := cmp.Diff(tc.want, unasked(content)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}
