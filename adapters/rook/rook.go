// Package rook knows which of Rook's objects wait for Ceph's volumes before they go.
package rook

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// The ends of the drivers' names, which begin with the operator's namespace.
const (
	blockDriver = ".rbd.csi.ceph.com"
	fileDriver  = ".cephfs.csi.ceph.com"
)

const forceKey = "rook.io/force-deletion"

// Ceph is the adapter.
type Ceph struct{}

// Names implements app.Adapter.
func (Ceph) Names() object.Names { return object.Names{} }

// fields are those that Keeper reads of the three kinds.
type fields struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		// Name is a pool's name in Ceph, if that is not the object's.
		Name          string `json:"name"`
		CleanupPolicy struct {
			AllowUninstallWithVolumes bool `json:"allowUninstallWithVolumes"`
		} `json:"cleanupPolicy"`
	} `json:"spec"`
}

// Supports implements cascade.StorageSystem.
func (Ceph) Supports(r *cascade.Reading, o *object.Object, _ bool) *cascade.Support {
	if o.Ref.Group != "ceph.rook.io" {
		return nil
	}
	read := func() *fields { return cmp.Or(cascade.Body[fields](r, o.Ref), &fields{}) }
	// A volume names its Ceph cluster by the CephCluster's namespace.
	has := func(v *corev1.PersistentVolume, driver, attribute, value string) bool {
		csi := v.Spec.CSI
		return csi != nil && strings.HasSuffix(csi.Driver, driver) && csi.VolumeAttributes["clusterID"] == o.Ref.Namespace && csi.VolumeAttributes[attribute] == value
	}
	support := &cascade.Support{Effect: cascade.Waits}
	switch o.Ref.Kind {
	case "CephCluster":
		support.Why = "Rook does not delete a CephCluster while one of its volumes exists."
		support.Has = func(v *corev1.PersistentVolume) bool {
			return has(v, blockDriver, "", "") || has(v, fileDriver, "", "")
		}
		if read().Spec.CleanupPolicy.AllowUninstallWithVolumes {
			support.Effect, support.Why = cascade.Destroys, "With allowUninstallWithVolumes, Rook removes Ceph whatever volumes it has."
		}
	case "CephBlockPool":
		pool := read()
		support.Why = "Rook does not delete a pool that has images."
		support.Has = func(v *corev1.PersistentVolume) bool {
			return has(v, blockDriver, "pool", cmp.Or(pool.Spec.Name, o.Ref.Name))
		}
		if strings.EqualFold(pool.Metadata.Annotations[forceKey], "true") {
			support.Effect, support.Why = cascade.Destroys, "With "+forceKey+", Rook empties the pool."
		}
	case "CephFilesystem":
		support.Why = "Rook does not delete a file system that has subvolumes."
		support.Has = func(v *corev1.PersistentVolume) bool { return has(v, fileDriver, "fsName", o.Ref.Name) }
	default:
		return nil
	}
	return support
}
