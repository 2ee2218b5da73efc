package longhorn

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
)

func TestWhichDeletionsDestroyADisk(t *testing.T) {
	volume := &corev1.PersistentVolume{}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "driver.longhorn.io", VolumeHandle: "pvc-1"}
	for reason, c := range map[string]struct {
		ref           object.Ref
		withApp, want bool
	}{
		"An uninstall runs the hook.":        {object.NewRef(daemonSetKind, "storage", "longhorn-manager"), true, true},
		"The manager alone deletes nothing.": {object.NewRef(daemonSetKind, "storage", "longhorn-manager"), false, false},
		"Another app is not Longhorn.":       {object.NewRef(daemonSetKind, "storage", "logs"), true, false},
		"A Volume takes its disk.":           {object.NewRef(volumeKind, "storage", "pvc-1"), false, true},
		"It takes no other.":                 {object.NewRef(volumeKind, "storage", "pvc-2"), false, false},
	} {
		support := Adapter{}.Supports(nil, &object.Object{Ref: c.ref}, c.withApp)
		if got := support != nil && support.Has(volume); got != c.want {
			t.Errorf("%s The disk is destroyed: %t", reason, got)
		}
	}
}
