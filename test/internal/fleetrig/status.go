package fleetrig

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// Deployment returns the BundleDeployment as it is now.
func (f *Fleet) Deployment(name string) *fleetapi.Deployment {
	f.Helper()
	d, err := fleetapi.ReadDeployment(f.Up.Get(f.DeploymentRef(name)))
	f.Check(err)
	return d
}

// Status returns what the agent last reported. The real one can lag a change to an object by ten seconds; Look does not.
func (f *Fleet) Status(name string) Status {
	f.Helper()
	return f.Deployment(name).Status
}

// Applied waits until the agent has deployed the current spec, whatever the state of the objects.
func (f *Fleet) Applied(name string) {
	f.Helper()
	f.await(name, "applied", installed)
}

// Ready waits until the current spec is applied, its objects are ready, and the bundle is not Modified.
func (f *Fleet) Ready(name string) {
	f.Helper()
	f.await(name, "ready", ready)
}

// Fails waits until the agent reports that it could not deploy, and returns its message.
func (f *Fleet) Fails(name string) string {
	f.Helper()
	failure := func(s Status) string { return s.Failure("Deployed") + s.Failure("Installed") }
	return failure(f.await(name, "failing", func(d *fleetapi.Deployment) bool { return failure(d.Status) != "" }))
}

func installed(d *fleetapi.Deployment) bool { return d.Applied() && d.Status.Release != "" }

func ready(d *fleetapi.Deployment) bool {
	return installed(d) && d.Status.Ready && d.Status.NonModified
}

func (f *Fleet) await(name, state string, reached func(*fleetapi.Deployment) bool) Status {
	f.Helper()
	var d *fleetapi.Deployment
	f.Eventually(func() error {
		if d = f.Deployment(name); !reached(d) {
			return fmt.Errorf("%s is not %s: %+v", d.Name, state, d.Status)
		}
		return nil
	})
	return d.Status
}

// Look makes the agent compare the record with the live objects, and returns
// what it found. The bundle must not be paused.
func (f *Fleet) Look(name string) Status {
	f.Helper()
	if f.Deployment(name).Spec.Paused {
		f.Fatalf("the agent does not look at %s, which is paused", f.FullName(name))
	}
	f.Applied(name)
	// Each comparison resets this field, but the agent patches only what differs
	// from what it read. So only a comparison that began after this write undoes it.
	const unseen = -1
	f.patchStatus(name, Status{SyncGeneration: new(int64(unseen))})
	return f.await(name, "looked at", func(d *fleetapi.Deployment) bool {
		return d.Status.SyncGeneration != nil && *d.Status.SyncGeneration != unseen
	})
}

func (f *Fleet) patchStatus(name string, status Status) {
	f.Helper()
	patch, err := json.Marshal(map[string]Status{"status": status})
	f.Check(err)
	deployment := fleetapi.Object(fleetapi.DeploymentKind, f.Up.NS, f.FullName(name))
	f.Check(f.Up.Client.Status().Patch(f.Context(), deployment, client.RawPatch(types.MergePatchType, patch)))
}

// AllowRollback lets the agent correct the drift of the revision that the status names. The real one does so
// unasked, after five seconds. The stand-in waits for this call, so that no story depends on the machine's speed.
func (f *Fleet) AllowRollback(name string) {
	f.Helper()
	if f.Rig.Real {
		return
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, fleetapi.RollbackAnnotation, f.Status(name).Release)
	deployment := fleetapi.Object(fleetapi.DeploymentKind, f.Up.NS, f.FullName(name))
	f.Check(f.Up.Client.Patch(f.Context(), deployment, client.RawPatch(types.MergePatchType, patch)))
}

// Settled waits until the bundle is Ready, and asserts that it still is once the
// agent has looked again, with no revision since it was applied or this call began.
// It returns the revision, less the agent's own repeats. To allow for a rollback, wait for that first.
func (f *Fleet) Settled(name string) int {
	f.Helper()
	f.Applied(name)
	namespace, release := f.Deployment(name).Release()
	home := &world.Story{T: f.T, World: f.World, NS: namespace}
	revision := home.Revision(release)

	// The first look keeps an old status from passing for a ready one.
	f.Look(name)
	f.Ready(name)
	if status := f.Look(name); !status.Ready || !status.NonModified {
		f.Fatalf("%s does not stay ready: %+v", f.FullName(name), status)
	}
	revision = f.withoutRepeats(namespace, release, revision)
	if now := f.withoutRepeats(namespace, release, home.Revision(release)); now != revision {
		f.Fatalf("release %s/%s went from revision %d to %d", namespace, release, revision, now)
	}
	return revision
}

// Manifest returns the stored manifest of the revision that the status names.
func (f *Fleet) Manifest(name string) string {
	f.Helper()
	namespace, release, revision := f.Status(name).Stored()
	if revision == 0 {
		f.Fatalf("the status of %s names no release", f.FullName(name))
	}
	var secret corev1.Secret
	f.Check(f.Client.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: recordName(release, revision)}, &secret))
	var record struct{ Manifest string }
	f.Check(fleetapi.Unpack(string(secret.Data["release"]), &record))
	return record.Manifest
}

func recordName(release string, revision int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision)
}
