package namesakes

import (
	"testing"

	storagev1 "k8s.io/api/storage/v1"
)

func TestWhichClassesShareDisks(t *testing.T) {
	type parameters = map[string]string
	for _, c := range []struct {
		provisioner string
		parameters  parameters
		want        string
	}{
		{"ebs.csi.aws.com", parameters{"type": "gp3"}, ""},
		{"rancher.io/local-path", parameters{"pathPattern": "{{ .PVC.Namespace }}/{{ .PVC.Name }}"}, "pathPattern"},
		{"rancher.io/local-path", parameters{"pathPattern": "{{ .PVC.Namespace }}/{{ .PVName }}"}, ""},
		{"cluster.local/nfs", parameters{"pathPattern": "${.PVC.namespace}/${.PVC.name}"}, "pathPattern"},
		{"nfs.csi.k8s.io", parameters{"subDir": "${pvc.metadata.name}"}, "subDir"},
		{"smb.csi.k8s.io", parameters{"subdir": "${pvc.metadata.name}-${pv.metadata.name}"}, ""},
		{"disk.csi.azure.com", parameters{"diskName": "${pvc.metadata.name}"}, "diskName"},
		{"efs.csi.aws.com", parameters{"reuseAccessPoint": "false", "subPathPattern": "${.PVC.name}"}, ""},
		{"efs.csi.aws.com", parameters{"ensureUniqueDirectory": "false", "subPathPattern": "${.PVC.name}"}, "subPathPattern"},
		{"linstor.csi.linbit.com", parameters{"linstor.csi.linbit.com/usePvcName": "true"}, "linstor.csi.linbit.com/usePvcName"},
	} {
		if got := (Classes{}).SharesDisks(&storagev1.StorageClass{Provisioner: c.provisioner, Parameters: c.parameters}); got != c.want {
			t.Errorf("%s with %v: got %q, want %q", c.provisioner, c.parameters, got, c.want)
		}
	}
}
