// Package longhorn knows which deletions make Longhorn destroy disks. It never looks at a reclaim policy first.
package longhorn

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

var (
	volumeKind    = schema.GroupKind{Group: "longhorn.io", Kind: "Volume"}
	daemonSetKind = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
)

// Adapter is Longhorn's.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names { return object.Names{} }

// Supports implements cascade.StorageSystem. The chart's pre-delete hook deletes every Volume, and its manager stands for that chart.
func (Adapter) Supports(_ *cascade.Reading, o *object.Object, withApp bool) *cascade.Support {
	switch kind, name := o.Ref.GroupKind(), o.Ref.Name; {
	case kind == daemonSetKind && name == "longhorn-manager" && withApp, kind == object.CRDKind && name == "volumes.longhorn.io":
		return &cascade.Support{Effect: cascade.Destroys, Why: "Longhorn's uninstall deletes every disk, whatever its reclaim policy.", Has: isLonghorns}
	case kind == volumeKind:
		return &cascade.Support{Effect: cascade.Destroys, Why: "Longhorn deletes the disk with its Volume, whatever the reclaim policy.",
			Has: func(v *corev1.PersistentVolume) bool { return isLonghorns(v) && v.Spec.CSI.VolumeHandle == name }}
	}
	return nil
}

func isLonghorns(v *corev1.PersistentVolume) bool {
	return v.Spec.CSI != nil && v.Spec.CSI.Driver == "driver.longhorn.io"
}
