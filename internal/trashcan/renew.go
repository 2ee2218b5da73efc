package trashcan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// RenewedName is the name of the object that Renew makes for a volume.
func RenewedName(v *trash.Volume) string {
	suffix := "-" + string(v.UID[max(0, len(v.UID)-8):])
	return strings.TrimRight(v.Name[:min(len(v.Name), validation.DNS1123SubdomainMaxLength-len(suffix))], ".-") + suffix
}

// WithoutRenewed leaves out each new object whose old one is among the volumes. A Renew of the old one leads to it.
func WithoutRenewed(volumes []*trash.Volume) []*trash.Volume {
	renewed := map[string]bool{}
	for _, v := range volumes {
		if v.Deleting {
			renewed[RenewedName(v)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(volumes), func(v *trash.Volume) bool { return renewed[v.Name] && v.ClaimUID != "" })
}

// Renew gives the disk of a volume that was itself deleted, and whose claim has gone, a new object, and returns that.
// It has Retain, and the old one's place and time in the trash. The old one then gets Retain too, with which it vanishes.
//
// The disk has an object and cannot be wiped after any of the steps, and a second call does the rest.
// rules give the time of a volume that is only held. They may be zero.
func Renew(ctx context.Context, client cluster.Cluster, c *trash.Cluster, rules trash.Rules, v *trash.Volume) (*trash.Volume, error) {
	for {
		renewed, err := renewStep(ctx, client, c, rules, v)
		switch {
		case renewed != nil:
			return renewed, nil
		case err != nil && !errors.Is(err, app.ErrStale):
			return nil, fmt.Errorf("make a new object for %s, which was deleted: %w", v.Ref(), err)
		}
	}
}

// renewStep makes at most one write. It returns the new volume once none is left to make.
func renewStep(ctx context.Context, client cluster.Cluster, c *trash.Cluster, rules trash.Rules, seen *trash.Volume) (*trash.Volume, error) {
	old, oldPV, err := GetVolume(ctx, client, seen.Name)
	oldIsGone := apierrors.IsNotFound(err) || err == nil && old.UID != seen.UID
	if err != nil && !oldIsGone {
		return nil, err
	}
	renewed, renewedPV, err := GetVolume(ctx, client, RenewedName(seen))
	switch {
	case oldIsGone, err != nil && !apierrors.IsNotFound(err):
		return renewed, err
	case !old.Deleting || old.ClaimUID != seen.ClaimUID:
		return nil, errors.New("it has changed since it was read")
	case old.ClaimUID == "", c.Claims[old.Claim] != nil && c.Claims[old.Claim].UID == old.ClaimUID:
		return nil, errors.New("it has a claim, or waits for one")
	case c.Stage(old) == trash.Going, c.Stage(old) == trash.Purging:
		return nil, errors.New("its provisioner is already deleting the disk")
	case c.Stage(old) == trash.Held:
		// Without a record, the controller might let it go.
		return nil, Apply(ctx, client, c.Rescue(old, rules))
	case renewed == nil:
		if err := Create(ctx, client, Address(""), retainedCopy(oldPV, RenewedName(old))); !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
		return nil, nil
	case !equality.Semantic.DeepEqual(oldPV.Spec.PersistentVolumeSource, renewedPV.Spec.PersistentVolumeSource):
		return nil, fmt.Errorf("%s exists, and names another disk", renewed.Ref())
	case old.Policy != trash.Delete:
		return renewed, nil
	case renewed.Record == nil && renewed.ClaimUID == old.ClaimUID:
		// With the old record, it gets the old times.
		renewed.Record = old.Record
		return nil, Apply(ctx, client, c.Trash(renewed, old.LastNote(), old.Record.PurgeAt))
	}
	return nil, Apply(ctx, client, trash.Change{Volume: old, Policy: trash.Retain})
}

func retainedCopy(old *corev1.PersistentVolume, name string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: old.Labels, Annotations: maps.Clone(old.Annotations)},
		Spec:       old.Spec,
	}
	pv.Spec.PersistentVolumeReclaimPolicy = trash.Retain
	for _, key := range trash.Keys() {
		delete(pv.Annotations, key)
	}
	return pv
}
