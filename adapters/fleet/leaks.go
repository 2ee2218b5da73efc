package fleet

import (
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// leaked finds the keeps that an agent from 0.9.1 to 0.10.3 probably leaked. Those
// agents stamped the first CRD of a manifest and, by mistake, each document after it.
func leaked(content *helm.Content) []object.Ref {
	first := slices.IndexFunc(content.Documents, isCRD)
	if content.ChartAnnotations[BundleIDKey] == "" || !content.Bare || first < 0 {
		return nil
	}
	var refs []object.Ref
	for _, doc := range content.Documents[first:] {
		if !doc.Keep {
			return nil
		}
		if !isCRD(doc) {
			refs = append(refs, doc.Ref)
		}
	}
	return refs
}

func isCRD(doc manifest.Document) bool { return doc.Ref.GroupKind() == object.CRDKind }

// noteCRDs tells of CRDs that will stay although deleteCRDResources is true, or may be.
func noteCRDs(parent *helm.Parent, release *helm.Release) {
	content := release.Head().Content
	deletes := parent.DeleteCRDs != nil && *parent.DeleteCRDs ||
		parent.DeleteCRDs == nil && release.Retention != nil && release.Retention.Spec.DeleteCRDs
	if deletes && len(content.CRDFiles) > 0 {
		parent.Notices = append(parent.Notices, app.Noticef(app.Advice, "CRDsFolder",
			"The CRDs in %s will stay despite deleteCRDResources, since no uninstall removes what a chart has in crds/. Delete them by hand, or move them to the templates.",
			phrase.OneLine(strings.Join(content.CRDFiles, ", "))).Anywhere())
	}
	keptCRD := slices.ContainsFunc(content.Documents, func(doc manifest.Document) bool { return isCRD(doc) && doc.Keep && !doc.Edit.Unkeep })
	if keptCRD && !release.Settings.Reads(adapterName) && parent.DeleteCRDs == nil && release.Head().Status == record.StatusDeployed {
		parent.NoticesIfKept = append(parent.NoticesIfKept, app.Noticef(app.Advice, "OptionUnseen",
			"Keeper does not read the BundleDeployment of release %s, so it does not know deleteCRDResources and leaves the keeps of its CRDs alone. To change that, add fleet to --adapters.",
			release.Key))
	}
}
