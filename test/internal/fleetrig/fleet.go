package fleetrig

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// Fleet is Fleet's controller for one story of the downstream world. Its methods take a bundle's short name.
type Fleet struct {
	*world.Story
	Rig *Rig
	// Up is the same test upstream, in the namespace of the BundleDeployments.
	Up *world.Story

	deployments map[string]bool
	releases    map[client.ObjectKey]bool
}

// In returns Fleet for a story. When the story ends, its bundles are paused and
// their records removed, so that no leftover holds up the collector for others.
func (r *Rig) In(s *world.Story) *Fleet {
	s.Helper()
	if s.World != r.Downstream {
		s.Fatal("the story is not one of the rig's downstream world")
	}
	f := &Fleet{
		Story: s, Rig: r, Up: &world.Story{T: s.T, World: r.Upstream, NS: r.DeploymentNamespace},
		deployments: map[string]bool{}, releases: map[client.ObjectKey]bool{},
	}
	s.Cleanup(f.finish)
	return f
}

func (f *Fleet) finish() {
	if f.Failed() {
		for line := range strings.Lines(f.Rig.Agent.Log()) {
			if strings.Contains(line, f.NS+"-") {
				f.Log("agent:", strings.TrimSpace(line))
			}
		}
	}
	ctx := context.WithoutCancel(f.Context())
	pause := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":true}}`))
	for name := range f.deployments {
		f.Check(client.IgnoreNotFound(f.Up.Client.Patch(ctx, fleetapi.Object(fleetapi.DeploymentKind, f.Up.NS, name), pause)))
	}
	for release := range f.releases {
		f.Check(f.Client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(release.Namespace),
			client.MatchingLabels{"owner": "helm", "name": release.Name}))
	}
}

// FullName returns the name of the Bundle and the BundleDeployment, which no
// other story shares. It is also the release's name, unless an option gives another.
func (f *Fleet) FullName(name string) string { return f.NS + "-" + name }

// BundleRef names the Bundle, which is in the world of Up.
func (f *Fleet) BundleRef(name string) object.Ref {
	return object.NewRef(fleetapi.GroupVersion.WithKind(fleetapi.BundleKind).GroupKind(), f.Rig.BundleNamespace, f.FullName(name))
}

// DeploymentRef names the BundleDeployment, which is in the world of Up.
func (f *Fleet) DeploymentRef(name string) object.Ref {
	return object.NewRef(fleetapi.GroupVersion.WithKind(fleetapi.DeploymentKind).GroupKind(), f.Up.NS, f.FullName(name))
}

// Delete deletes the Bundle and the BundleDeployment. It does not wait for the uninstall.
func (f *Fleet) Delete(name string) {
	f.Helper()
	for _, ref := range []object.Ref{f.BundleRef(name), f.DeploymentRef(name)} {
		f.Check(f.Up.Client.Delete(f.Context(), fleetapi.Object(ref.Kind, ref.Namespace, ref.Name)))
	}
}

// Volume makes a PersistentVolume for one claim of 1Gi to name, and returns its
// name. Fleet counts a Pending claim as not ready. Calling it again changes nothing.
func (f *Fleet) Volume(name string) string {
	f.Helper()
	f.Check(apply(f.Context(), f.World, fmt.Sprintf(`apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: volumes.invalid, volumeHandle: %[1]s}
`, f.FullName(name))))
	return f.FullName(name)
}

// ClaimYAML returns a claim, for raw YAML or for a chart's extra, and makes a volume for it to bind to.
func (f *Fleet) ClaimYAML(name string) string {
	f.Helper()
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: %s
spec:
  accessModes: [ReadWriteOnce]
  volumeName: %s
  resources: {requests: {storage: 1Gi}}
`, name, f.Volume(name))
}
