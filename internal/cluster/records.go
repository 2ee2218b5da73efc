package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/record"
)

const releaseKey = "release"

// ErrStale means that something has changed since it was read. The cure is to look again.
var ErrStale = errors.New("it has changed since it was read")

// RecordKinds lists the kinds in which Helm's drivers store releases.
func RecordKinds() []schema.GroupKind {
	return []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}}
}

// RecordOf says of which release and revision an object is the record, going by its name and labels.
func RecordOf(o *core.Object) (key core.ReleaseKey, revision int, ok bool) {
	if o.Labels["owner"] != "helm" || o.Ref.Group != "" || o.Ref.Kind != "Secret" && o.Ref.Kind != "ConfigMap" {
		return key, 0, false
	}
	key = core.ReleaseKey{Namespace: o.Ref.Namespace, Name: o.Labels["name"]}
	revision, err := strconv.Atoi(o.Labels["version"])
	return key, revision, err == nil && key.Name != "" && key.Name != core.NoRelease &&
		o.Ref.Name == fmt.Sprintf("sh.helm.release.v1.%s.v%d", key.Name, revision)
}

// storedRecord is a record with its data, and a way to write that back.
type storedRecord struct {
	object *core.Object
	value  []byte
	// write sends the resource version that was read. Helm's own drivers send none.
	write func(value []byte) error
}

func (c *Client) fetchRecord(ctx context.Context, ref core.Ref) (*storedRecord, error) {
	update := metav1.UpdateOptions{FieldManager: core.TagManager}
	if ref.Kind == "ConfigMap" {
		api := c.Core.ConfigMaps(ref.Namespace)
		m, err := api.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, staleness(err)
		}
		return &storedRecord{core.NewObject(ref.GroupKind(), m), []byte(m.Data[releaseKey]), func(value []byte) error {
			m.Data[releaseKey] = string(value)
			_, err := api.Update(ctx, m, update)
			return err
		}}, nil
	}
	api := c.Core.Secrets(ref.Namespace)
	s, err := api.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, staleness(err)
	}
	return &storedRecord{core.NewObject(ref.GroupKind(), s), s.Data[releaseKey], func(value []byte) error {
		s.Data[releaseKey] = value
		_, err := api.Update(ctx, s, update)
		return err
	}}, nil
}

// UneditableError means that trying the same edit of a record again will not help.
type UneditableError struct{ Why string }

func (e *UneditableError) Error() string { return e.Why }

// EditRecord applies the action.
func (c *Client) EditRecord(ctx context.Context, action core.EditRecord) error {
	stored, release, err := c.openRecord(ctx, action.Record)
	if err != nil {
		return err
	}
	value, err := release.Encode(action.Edits, action.Disarm)
	if err != nil {
		return &UneditableError{err.Error()}
	}
	c.noteEdit(action.Record.Ref)
	return editFailure(stored.write(value))
}

// openRecord fetches and decodes a record that is to be edited, provided that it has not changed.
func (c *Client) openRecord(ctx context.Context, o *core.Object) (*storedRecord, *record.Release, error) {
	stored, err := c.fetchRecord(ctx, o.Ref)
	if err != nil {
		return stored, nil, err
	}
	if stored.object.ResourceVersion != o.ResourceVersion {
		return stored, nil, ErrStale
	}
	release, err := record.Decode(stored.value)
	if err != nil {
		return stored, nil, &UneditableError{err.Error()}
	}
	return stored, release, nil
}

// editFailure tells a write of a record that the API server refuses from one that is worth another try.
func editFailure(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return &UneditableError{core.Cause(err)}
	}
	return staleness(err)
}

// RemoveRecord deletes a record, provided that it has not changed.
func (c *Client) RemoveRecord(ctx context.Context, o *core.Object) error {
	api, err := c.resource(o.Ref)
	if err != nil {
		return err
	}
	return staleness(api.Delete(ctx, o.Ref.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion},
	}))
}

// staleness turns the API server's ways of saying "look again" into ErrStale.
func staleness(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		return ErrStale
	}
	return err
}
