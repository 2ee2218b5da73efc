package uninstall

import (
	"cmp"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/internal/cluster"
)

// documents returns those of a record, each under the name of its live object.
func documents(client cluster.Cluster, record helm.Record) []manifest.Document {
	if record.Content == nil {
		return nil
	}
	var docs []manifest.Document
	for _, doc := range record.Content.Documents {
		doc.Ref.Namespace = cmp.Or(doc.Ref.Namespace, record.Content.Namespace)
		doc.Ref = client.Scoped(doc.Ref)
		docs = append(docs, doc)
	}
	return docs
}
