package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"keeper.dev/keeper/core"
)

// recordBatch bounds the releases that one list names, and the records on one page. A record may have a megabyte.
const recordBatch = 100

// PreloadRecords reads many records with few requests, so that ReadRecord finds them known.
// What it fails to read is left to ReadRecord, which then says why.
func (c *Client) PreloadRecords(ctx context.Context, namespace string, records []*core.Object, progress Progress) {
	type shelf struct{ kind, status string }
	names, wanted := map[shelf]map[string]bool{}, map[core.Ref]bool{}
	for _, o := range records {
		at := shelf{o.Ref.Kind, o.Labels["status"]}
		if names[at] == nil {
			names[at] = map[string]bool{}
		}
		names[at][o.Labels["name"]], wanted[o.Ref] = true, true
	}
	progress.Add(len(wanted))
	for at, releases := range names {
		lister := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if at.kind == core.SecretKind.Kind {
				return c.Core.Secrets(namespace).List(ctx, options)
			}
			return c.Core.ConfigMaps(namespace).List(ctx, options)
		})
		lister.PageSize, lister.PageBufferSize = recordBatch, 1
		for batch := range slices.Chunk(slices.Sorted(maps.Keys(releases)), recordBatch) {
			selector := "owner=helm,status=" + at.status + ",name in (" + strings.Join(batch, ",") + ")"
			_ = lister.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
				if stored := listedRecord(item); wanted[stored.object.Ref] {
					c.know(digest(stored))
					progress.Step()
				}
				return nil
			})
		}
	}
}

func listedRecord(item runtime.Object) *storedRecord {
	if secret, ok := item.(*corev1.Secret); ok {
		return &storedRecord{object: core.NewObject(core.SecretKind, secret), value: secret.Data[releaseKey]}
	}
	m := item.(*corev1.ConfigMap)
	return &storedRecord{object: core.NewObject(corev1.SchemeGroupVersion.WithKind("ConfigMap").GroupKind(), m), value: []byte(m.Data[releaseKey])}
}
