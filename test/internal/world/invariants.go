package world

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	release "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These return errors rather than end the test, so that any goroutine may call them.

// Check returns an error unless the very same objects are there, and are not being deleted.
func (n Noted) Check(ctx context.Context) error {
	for ref, uid := range n.uids {
		mapping, err := n.story.Client.RESTMapper().RESTMapping(ref.GroupKind())
		if err != nil {
			return fmt.Errorf("%s is lost: %w", ref, err)
		}
		var o metav1.PartialObjectMetadata
		o.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := n.story.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &o); err != nil {
			return fmt.Errorf("%s is lost: %w", ref, err)
		}
		if o.UID != uid || o.DeletionTimestamp != nil {
			return fmt.Errorf("%s is lost", ref)
		}
	}
	return nil
}

// CheckRecords returns an error unless each record of the story's namespace decodes into Helm's own type.
func (s *Story) CheckRecords(ctx context.Context) error {
	var records corev1.SecretList
	if err := s.Client.List(ctx, &records, client.InNamespace(s.NS), client.MatchingLabels{"owner": "helm"}); err != nil {
		return err
	}
	for _, record := range records.Items {
		inflated, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record.Data["release"])))
		var decoded release.Release
		if err == nil {
			err = json.NewDecoder(inflated).Decode(&decoded)
		}
		if err != nil {
			return fmt.Errorf("record %s cannot be read: %w", record.Name, err)
		}
		if status := decoded.Info.Status.String(); status != record.Labels["status"] {
			return fmt.Errorf("record %s says %s, and its label %s", record.Name, status, record.Labels["status"])
		}
	}
	return nil
}
