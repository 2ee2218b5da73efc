// Package namesakes knows the parameters with which provisioners name a disk after its claim alone.
// A claim that is made again then gets the data that is in the trash.
package namesakes

import (
	"maps"
	"path"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"keeper.dev/keeper/core/object"
)

// Classes is the adapter.
type Classes struct{}

// Names implements app.Adapter.
func (Classes) Names() object.Names { return object.Names{} }

// SharesDisks implements cascade.Provisioner.
func (Classes) SharesDisks(class *storagev1.StorageClass) string {
	for _, key := range slices.Sorted(maps.Keys(class.Parameters)) {
		if value := class.Parameters[key]; value != "" && shares(class, strings.ToLower(path.Base(key)), value) {
			return key
		}
	}
	return ""
}

// shares takes a parameter's key in lower case, and without a prefix.
func shares(class *storagev1.StorageClass, key, value string) bool {
	switch class.Provisioner + " " + key {
	case "nfs.csi.k8s.io subdir", "smb.csi.k8s.io subdir", "disk.csi.azure.com diskname":
		return !strings.Contains(value, "${pv.metadata.name}")
	case "efs.csi.aws.com reuseaccesspoint", "linstor.csi.linbit.com usepvcname":
		return strings.EqualFold(value, "true")
	case "efs.csi.aws.com subpathpattern":
		return strings.EqualFold(class.Parameters["ensureUniqueDirectory"], "false") && !strings.Contains(value, "${.PV.name}")
	}
	// The local-path and nfs-subdir provisioners, which each installation names as it likes.
	return key == "pathpattern" && !strings.Contains(value, ".PVName")
}
