package fleet

import (
	"slices"
	"strings"

	"keeper.dev/keeper/core"
)

// unasked finds the keeps that an agent from 0.9.1 to 0.10.3 probably leaked. Those
// agents stamped the first CRD of a manifest and, by mistake, each document after it.
func unasked(content *core.Content) []core.Ref {
	first := slices.IndexFunc(content.Documents, isCRD)
	if content.ChartAnnotations[BundleIDKey] == "" || !content.Bare || first < 0 {
		return nil
	}
	var refs []core.Ref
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

func isCRD(doc core.Document) bool { return doc.Ref.GroupKind() == core.CRDKind }

// noteCRDs tells of CRDs that will stay although deleteCRDResources is true, or may be.
func noteCRDs(parent *core.Parent, release *core.Snapshot) {
	content := release.Head().Content
	deletes := parent.DeleteCRDs != nil && *parent.DeleteCRDs ||
		parent.DeleteCRDs == nil && release.Retention != nil && release.Retention.Spec.DeleteCRDs
	if deletes && len(content.CRDFiles) > 0 {
		parent.Notices = append(parent.Notices, core.Noticef(core.Advice, "CRDsFolder",
			"The CRDs in %s will stay despite deleteCRDResources, since no uninstall removes what a chart has in crds/. Delete them by hand, or move them to the templates.",
			core.OneLine(strings.Join(content.CRDFiles, ", "))))
	}
	keptCRD := slices.ContainsFunc(content.Documents, func(doc core.Document) bool { return isCRD(doc) && doc.Keep && !doc.Edit.Release })
	if keptCRD && !release.Settings.Reads(adapterName) && parent.DeleteCRDs == nil && release.Head().Status == core.StatusDeployed {
		parent.Asides = append(parent.Asides, core.Noticef(core.Advice, "OptionUnseen",
			"Keeper does not read the BundleDeployment of release %s, so it does not know deleteCRDResources and leaves the keeps of its CRDs alone. To change that, add fleet to --adapters.",
			release.Key))
	}
}
