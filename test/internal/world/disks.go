package world

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/testenv"
)

// DiskClass makes a StorageClass that gives each claim a real folder, and wipes it as any provisioner would. It returns the name, which is the story's own.
func (s *Story) DiskClass() string {
	s.Helper()
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.NS}, Provisioner: testenv.DiskProvisioner}
	s.Check(client.IgnoreAlreadyExists(s.Client.Create(s.Context(), class)))
	return class.Name
}

// DiskClaim is the manifest of a claim of that class. metadata has more fields, as in "labels: {a: b}".
func (s *Story) DiskClaim(name, metadata string) string {
	s.Helper()
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, %s}
spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, name, metadata, s.DiskClass())
}

// Disk is the folder of one volume, with a file in it that no other has.
type Disk struct {
	story         *Story
	Claim, Volume object.Ref
	Folder        string
	// Finalized is true if the provisioner has put a finalizer on the volume, as it does from Kubernetes 1.31.
	// Without one, Kubernetes leaves the disk of a volume that is deleted before its claim.
	Finalized bool
}

const diskFile = "orders.db"

// NewDisk makes a claim, and fills its disk.
func (s *Story) NewDisk(name, metadata string) Disk {
	s.Helper()
	s.Apply(s.DiskClaim(name, metadata))
	return s.Fill(s.Claim(name))
}

// Fill waits until the claim is bound, and writes a file on its disk.
func (s *Story) Fill(claim object.Ref) Disk {
	s.Helper()
	d := s.diskOf(claim)
	s.Check(os.WriteFile(filepath.Join(d.Folder, diskFile), []byte(d.Volume.Name), 0o600))
	s.Cleanup(func() { s.Check(os.RemoveAll(d.Folder)) })
	return d
}

func (s *Story) diskOf(ref object.Ref) Disk {
	s.Helper()
	var claim corev1.PersistentVolumeClaim
	s.Eventually(func() error {
		if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &claim); err != nil || claim.Status.Phase != corev1.ClaimBound {
			return errors.Join(fmt.Errorf("%s is not bound", ref), err)
		}
		return nil
	})
	d := Disk{story: s, Claim: ref, Volume: object.NewRef(object.VolumeKind, "", claim.Spec.VolumeName)}
	volume := d.PV()
	d.Folder, d.Finalized = volume.Spec.HostPath.Path, slices.Contains(volume.Finalizers, "kubernetes.io/pv-controller")
	return d
}

// PV reads the disk's volume.
func (d Disk) PV() *corev1.PersistentVolume {
	d.story.Helper()
	var volume corev1.PersistentVolume
	d.story.Check(d.story.Client.Get(d.story.Context(), client.ObjectKey{Name: d.Volume.Name}, &volume))
	return &volume
}

// Read returns an error unless the file is as it was written.
func (d Disk) Read() error { return d.readIn(d.Folder) }

func (d Disk) readIn(folder string) error {
	data, err := os.ReadFile(filepath.Join(folder, diskFile))
	if err != nil || string(data) != d.Volume.Name {
		return errors.Join(fmt.Errorf("%s does not have the file that was written through %s", folder, d.Claim), err)
	}
	return nil
}

// Intact asserts that the file is there.
func (d Disk) Intact() {
	d.story.Helper()
	d.story.Check(d.Read())
}

// ReadThrough waits until a claim is bound, and asserts that a Pod which mounts it would read the file.
func (d Disk) ReadThrough(claim object.Ref) {
	d.story.Helper()
	d.story.Check(d.readIn(d.story.diskOf(claim).Folder))
}

// Wiped waits until the provisioner has removed both the folder and the volume.
func (d Disk) Wiped() {
	d.story.Helper()
	d.story.Eventually(func() error {
		if _, err := os.Stat(d.Folder); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the disk of %s, on %s, is still there", d.Claim, d.Volume)
		}
		return nil
	})
	d.story.Gone(d.Volume)
}

// WipedIfFinalized is Wiped for a volume that was deleted before its claim.
func (d Disk) WipedIfFinalized() {
	d.story.Helper()
	if d.Finalized {
		d.Wiped()
	} else {
		d.Intact()
	}
}

// Annotated waits until the volume has the annotation, and returns its value.
func (d Disk) Annotated(key string) (value string) {
	d.story.Helper()
	d.story.Eventually(func() error {
		if value = d.PV().Annotations[key]; value == "" {
			return fmt.Errorf("%s, of %s, has no %s", d.Volume, d.Claim, key)
		}
		return nil
	})
	return value
}

// Trashed waits until the volume is in the trash and Released, asserts that the file is there, and returns the volume's time. That is zero if it has no limit.
func (d Disk) Trashed() time.Duration {
	d.story.Helper()
	var record *trash.Record
	d.story.Eventually(func() error {
		v := trash.ReadVolume(object.NewVocabulary(), d.PV())
		if record = v.Record; record == nil || record.Claim != v.ClaimUID || v.Policy != trash.Retain || v.Phase != corev1.VolumeReleased {
			return fmt.Errorf("%s, of %s, is not in the trash", d.Volume, d.Claim)
		}
		return nil
	})
	d.Intact()
	if record.PurgeAt.IsZero() {
		return 0
	}
	// The start is rounded down, and the end up.
	return record.PurgeAt.Sub(record.Since) - time.Second
}

// Survives is Trashed with Keeper, and Wiped in the control.
func (d Disk) Survives() {
	d.story.Helper()
	if d.story.Bare {
		d.Wiped()
	} else {
		d.Trashed()
	}
}

// Held waits until the claim has gone, and asserts that the API server refuses to turn the volume Released.
func (d Disk) Held() {
	d.story.Helper()
	d.story.Gone(d.Claim)
	d.story.On(d.Volume, "patch", "--subresource=status", "--dry-run=server", "-p", `{"status":{"phase":"Released"}}`).Fails("waits until Keeper")
	d.Intact()
}
