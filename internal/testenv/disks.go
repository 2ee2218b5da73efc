package testenv

import (
	"context"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DiskProvisioner is built into kube-controller-manager. It makes a folder for each claim, and removes it as any provisioner does a disk.
const DiskProvisioner = "kubernetes.io/host-path"

// removeDisks does its best to leave no such folder behind, since they are outside the cluster's own directory.
func (c *Cluster) removeDisks() {
	if c.client == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	volumes, err := c.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, v := range volumes.Items {
		if v.Spec.HostPath != nil && v.Annotations["kubernetes.io/createdby"] == "hostpath-dynamic-provisioner" {
			_ = os.RemoveAll(v.Spec.HostPath.Path)
		}
	}
}
