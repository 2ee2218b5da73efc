package trash

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestWhichVolumesShareData(t *testing.T) {
	onNode := func(node, source string) string {
		return "{" + source + ", nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [" + node + "]}]}]}}}"
	}
	nfs := func(name string) string {
		return "csi: {driver: nfs.csi.k8s.io, volumeHandle: 'files#export#shop/data#" + name + "#'}"
	}
	for _, tc := range []struct {
		purged, other string
		want          bool
	}{
		{"hostPath: {path: /disks/a}", "local: {path: /disks//a/}", true},
		{"hostPath: {path: /disks/a}", "hostPath: {path: /disks/a/logs}", true},
		{"hostPath: {path: /disks/a}", "hostPath: {path: /disks/ab}", false},
		{"nfs: {server: files, path: /export/a}", "nfs: {server: files, path: /export}", false},
		{onNode("a", "local: {path: /disks/a}"), onNode("b", "local: {path: /disks/a}"), false},
		{onNode("a", "local: {path: /disks/a}"), "hostPath: {path: /disks/a}", true},
		{"csi: {driver: a, volumeHandle: x}", "csi: {driver: a, volumeHandle: x, fsType: xfs}", true},
		{"csi: {driver: a, volumeHandle: x}", "csi: {driver: b, volumeHandle: x}", false},
		{"csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}", "awsElasticBlockStore: {volumeID: 'aws://eu-west-1a/vol-1'}", true},
		{"csi: {driver: pd.csi.storage.gke.io, volumeHandle: projects/p/zones/z/disks/d}", "gcePersistentDisk: {pdName: d}", true},
		{nfs("pvc-1"), nfs("pvc-2"), true},
		{nfs("pvc-1"), "nfs: {server: Files, path: /export/shop/data/db}", true},
		{nfs("pvc-1"), "csi: {driver: nfs.csi.k8s.io, volumeHandle: any, volumeAttributes: {server: files, share: /export, subDir: shop/data}}", true},
		{nfs("pvc-1"), "csi: {driver: nfs.csi.k8s.io, volumeHandle: 'files#export#shop/logs#pvc-2#'}", false},
		{"csi: {driver: smb.csi.k8s.io, volumeHandle: 'files/share#a#pvc-1#'}", "csi: {driver: smb.csi.k8s.io, volumeHandle: b, volumeAttributes: {source: //files/share/a}}", true},
		{"csi: {driver: efs.csi.aws.com, volumeHandle: 'efs:fs-1::fsap-1'}", "csi: {driver: efs.csi.aws.com, volumeHandle: 'fs-1:/sub:fsap-1'}", true},
		{"csi: {driver: efs.csi.aws.com, volumeHandle: 'fs-1::fsap-1'}", "csi: {driver: efs.csi.aws.com, volumeHandle: 'fs-1::fsap-2'}", false},
		{
			"csi: {driver: rook-ceph.rbd.csi.ceph.com, volumeHandle: '0001', volumeAttributes: {pool: p, imageName: csi-vol-1}}",
			"csi: {driver: rook-ceph.rbd.csi.ceph.com, volumeHandle: csi-vol-1, volumeAttributes: {pool: p, staticVolume: 'true'}}", true,
		},
		{
			"csi: {driver: cephfs.csi.ceph.com, volumeHandle: a, volumeAttributes: {subvolumePath: /volumes/1}}",
			"csi: {driver: cephfs.csi.ceph.com, volumeHandle: b, volumeAttributes: {rootPath: /volumes/1/db}}", true,
		},
		{"iscsi: {targetPortal: a, iqn: b, lun: 1}", "iscsi: {targetPortal: a, iqn: b, lun: 1, readOnly: true, fsType: xfs}", true},
		{"iscsi: {targetPortal: a, iqn: b, lun: 1}", "iscsi: {targetPortal: a, iqn: b, lun: 2}", false},
		{"vsphereVolume: {volumePath: a}", "vsphereVolume: {volumePath: b}", false},
	} {
		volumes := [2]Volume{{UID: "1"}, {UID: "2"}}
		for i, text := range []string{tc.purged, tc.other} {
			var spec corev1.PersistentVolumeSpec
			if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
				t.Fatal(err)
			}
			volumes[i].disks = disksOf(&spec)
		}
		if got := volumes[0].holdsDataOf(&volumes[1]); got != tc.want {
			t.Errorf("would a purge of {%s} wipe {%s}? got %t", tc.purged, tc.other, got)
		}
	}
}
