package trash

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/phrase"
)

// disk is one name of a volume's data. A volume can have several, and two volumes that share one share their data.
type disk struct {
	// place is a disk, or a server or a file system with paths in it.
	place string
	// path ends in a slash.
	path string
	// node tells the machines of a local path apart. It is empty if any may be meant.
	node string
}

// contains reports whether wiping this disk would wipe the other.
func (d disk) contains(other disk) bool {
	return d.place == other.place && strings.HasPrefix(other.path, d.path) && (d.node == other.node || d.node == "" || other.node == "")
}

// holdsDataOf reports whether the other volume names this one's disk, or a path inside it.
// The other direction does not count, or one volume for a whole NFS export would stop every purge on it.
func (v *Volume) holdsDataOf(other *Volume) bool {
	return v.UID != other.UID && slices.ContainsFunc(v.disks, func(d disk) bool { return slices.ContainsFunc(other.disks, d.contains) })
}

// Disk names the volume's disk for a person.
func (v *Volume) Disk() string {
	d := v.disks[len(v.disks)-1]
	return phrase.OneLine(strings.Join(strings.Fields(d.place+" "+d.node+" "+strings.TrimSuffix(d.path, "/")), " "))
}

func at(place string, parts ...string) disk {
	return disk{place: place, path: strings.TrimSuffix(path.Join(append([]string{"/"}, parts...)...), "/") + "/"}
}

// The drivers that have taken over from a volume type of Kubernetes, so that either can name a disk.
const (
	ebsDriver      = "ebs.csi.aws.com"
	gceDriver      = "pd.csi.storage.gke.io"
	azureDriver    = "disk.csi.azure.com"
	cinderDriver   = "cinder.csi.openstack.org"
	portworxDriver = "pxd.portworx.com"
)

func disksOf(spec *corev1.PersistentVolumeSpec) []disk {
	local := func(folder string) []disk {
		d := at("node", folder)
		d.node = onlyNode(spec.NodeAffinity)
		return []disk{d}
	}
	switch source := spec.PersistentVolumeSource; {
	case source.CSI != nil:
		return append(csiPaths(source.CSI), handle(source.CSI.Driver, source.CSI.VolumeHandle))
	case source.HostPath != nil:
		return local(source.HostPath.Path)
	case source.Local != nil:
		return local(source.Local.Path)
	case source.NFS != nil:
		return []disk{at(server(source.NFS.Server), source.NFS.Path)}
	case source.AWSElasticBlockStore != nil:
		return []disk{handle(ebsDriver, source.AWSElasticBlockStore.VolumeID)}
	case source.GCEPersistentDisk != nil:
		return []disk{handle(gceDriver, source.GCEPersistentDisk.PDName)}
	case source.AzureDisk != nil:
		return []disk{handle(azureDriver, source.AzureDisk.DataDiskURI)}
	case source.Cinder != nil:
		return []disk{handle(cinderDriver, source.Cinder.VolumeID)}
	case source.PortworxVolume != nil:
		return []disk{handle(portworxDriver, source.PortworxVolume.VolumeID)}
	case source.ISCSI != nil:
		return []disk{handle("iscsi", fmt.Sprint(source.ISCSI.IQN, " ", source.ISCSI.Lun))}
	case source.RBD != nil:
		return []disk{handle("rbd", source.RBD.RBDPool+"/"+source.RBD.RBDImage)}
	case source.CephFS != nil:
		return []disk{at("cephfs", source.CephFS.Path)}
	case source.VsphereVolume != nil:
		return []disk{handle("vsphere", source.VsphereVolume.VolumePath)}
	default:
		whole, _ := json.Marshal(source) // it came from JSON
		return []disk{at(string(whole))}
	}
}

// handle takes the ways in which a driver spells one disk for the same.
func handle(driver, id string) disk {
	switch driver {
	case ebsDriver, gceDriver: // a zone or a project may come first
		id = path.Base(id)
	case azureDriver:
		id = strings.ToLower(id)
	}
	return disk{place: driver + " " + id, path: "/"}
}

func server(name string) string { return "server " + strings.ToLower(name) }

// csiPaths has the names under which volumes with different handles can share data.
func csiPaths(csi *corev1.CSIPersistentVolumeSource) (disks []disk) {
	attributes := map[string]string{}
	for key, value := range csi.VolumeAttributes {
		attributes[strings.ToLower(key)] = value
	}
	// A share is mounted by its attributes and deleted by its handle. Each is a server, and then a path.
	share := func(parts ...string) {
		if host, folder, _ := strings.Cut(strings.TrimLeft(path.Join(parts...), "/"), "/"); host != "" {
			disks = append(disks, at(server(host), folder))
		}
	}
	fields := strings.Split(csi.VolumeHandle, "#")
	switch ceph := "ceph " + attributes["clusterid"]; {
	case csi.Driver == "nfs.csi.k8s.io":
		if share(attributes["server"], attributes["share"], attributes["subdir"]); len(fields) >= 3 {
			share(fields[:3]...)
		}
	case csi.Driver == "smb.csi.k8s.io":
		if share(attributes["source"], attributes["subdir"]); len(fields) >= 2 {
			share(fields[:2]...)
		}
	case csi.Driver == "efs.csi.aws.com": // FILE_SYSTEM:PATH:ACCESS_POINT
		parts := append(strings.Split(strings.TrimPrefix(csi.VolumeHandle, "efs:"), ":"), "", "")
		disks = append(disks, at("efs "+parts[0], parts[2], parts[1]))
	case strings.HasSuffix(csi.Driver, "cephfs.csi.ceph.com") && attributes["subvolumepath"]+attributes["rootpath"] != "":
		disks = append(disks, at(ceph+" fs "+attributes["fsname"], attributes["subvolumepath"], attributes["rootpath"]))
	case strings.HasSuffix(csi.Driver, "rbd.csi.ceph.com"):
		image := attributes["imagename"]
		if image == "" || attributes["staticvolume"] == "true" {
			image = csi.VolumeHandle
		}
		disks = append(disks, at(ceph+" pool "+attributes["pool"], image))
	}
	return disks
}

// onlyNode is empty unless the affinity plainly names one machine.
func onlyNode(affinity *corev1.VolumeNodeAffinity) string {
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return ""
	}
	term := affinity.Required.NodeSelectorTerms[0]
	for _, test := range slices.Concat(term.MatchExpressions, term.MatchFields) {
		if (test.Key == corev1.LabelHostname || test.Key == "metadata.name") && test.Operator == corev1.NodeSelectorOpIn && len(test.Values) == 1 {
			return test.Values[0]
		}
	}
	return ""
}
