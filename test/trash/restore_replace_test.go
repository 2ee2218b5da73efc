package trash

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/restore"
	"keeper.dev/keeper/test/internal/world"
)

const keptMetadata = `annotations: {keeper.dev/keep: "true"}`

// runPodOn makes a pod with a node, which keeps a deleted claim from going. Only a forced deletion removes it.
func runPodOn(s *world.Story, name, claim string) {
	s.Helper()
	s.Get(s.Ref("ServiceAccount", "default"))
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: node, containers: [{name: app, image: app.invalid/app}],
  volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]}}`, name, claim))
}

// isLive asserts that a claim and its volume are as if no restore had come near them.
func isLive(s *world.Story, d world.Disk) {
	s.Helper()
	isBack(s, d, d.Claim, trash.Delete)
	if claim := s.Get(d.Claim); claim.GetDeletionTimestamp() != nil || claim.GetAnnotations()[object.OverrideKey] != "" {
		s.Fatalf("%s is terminating, or has %v", d.Claim, claim.GetAnnotations())
	}
}

func TestReplaceWaitsForPodsAndLiftsAKeep(t *testing.T) {
	s := withKeeper(t)
	old := loseClaim(s, s.NewDisk("data", "labels: {owner: old}"))
	namesake, neighbour := s.NewDisk("data", "labels: {owner: new}, "+keptMetadata), s.NewDisk("neighbour", keptMetadata)
	runPodOn(s, "db", "data")

	restoring(s, "pvc/data").Fails("--replace")
	s.Contains(restoring(s, "pvc/data", "--replace", "--dry-run").OK(), "would be replaced", "pod/db", namesake.Volume.Name)
	restoring(s, "pvc/data", "--replace", "--timeout=6s").Fails("have to stop: pod/db", "nothing has changed")
	isLive(s, namesake)
	old.Trashed()

	// The pod has been told to stop, and takes its time.
	s.Kubectl("delete", "pod/db", "--wait=false").OK()
	restoring(s, "pvc/data", "--replace", "--timeout=6s").Fails("still use it: pod/db", "run the same command again")
	s.Contains(s.Keeper("trash", "list").OK(), "Restoring", "--volume "+old.Volume.Name+" --replace")
	s.Keeper("trash", "purge", "pv/"+old.Volume.Name, "--yes").Fails("not purged")
	s.Kubectl("delete", "pod/db", "--force").OK()
	s.Contains(restoring(s, "pvc/data", "--replace").OK(), "keeper keep pvc/data")
	isLive(s, old)
	s.Contains(s.On(old.Claim, "get", "-o", "jsonpath={.metadata.labels.owner}").OK(), "new")
	if got := namesake.Trashed(); got != 0 {
		s.Errorf("the volume of a kept namesake has %s in the trash, want no limit", got)
	}
	s.On(neighbour.Claim, "delete").Fails("is kept")

	s.Contains(restoring(s, "pvc/data", "--replace").OK(), "already bound", "--volume "+namesake.Volume.Name)
	old.ReadThrough(old.Claim)
	restoring(s, "pvc/data", "--replace", "--volume", namesake.Volume.Name).OK()
	isLive(s, namesake)
	old.Trashed()
}

func TestReplaceThatIsRefusedLeavesAllAsItWas(t *testing.T) {
	s := withKeeper(t)
	old, locked := loseClaim(s, s.NewDisk("data", "")), loseClaim(s, s.NewDisk("locked", ""))
	namesake, lockedNamesake := s.NewDisk("data", keptMetadata), s.NewDisk("locked", "")
	// The first of these refuses what a dry run has passed.
	s.Apply(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [persistentvolumeclaims]}]
  validations: [{expression: request.dryRun, message: not today}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [Deny]}}
---
apiVersion: keeper.dev/v1alpha1
kind: ClusterKeepPolicy
metadata: {name: %[1]s}
spec: {locked: true, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, keep: [{kind: PersistentVolumeClaim, name: locked}]}
`, s.NS))
	s.Eventually(func() error {
		s.Apply(strings.Replace(s.DiskClaim("probe", ""), s.DiskClass(), `""`, 1))
		if s.Kubectl("delete", "pvc/probe").Code == 0 || s.On(lockedNamesake.Claim, "delete", "--dry-run=server").Code == 0 {
			return errors.New("the policies are not in force")
		}
		return nil
	})

	restoring(s, "pvc/locked", "--replace").Fails("a locked policy")
	isLive(s, lockedNamesake)
	locked.Trashed()

	was := old.PV().Annotations[trash.PurgeAtKey]
	restoring(s, "pvc/data", "--replace").Fails("not today", "as it was")
	isLive(s, namesake)
	s.On(namesake.Claim, "delete", "--dry-run=server").Fails("is kept")
	if old.Trashed(); old.PV().Annotations[trash.PurgeAtKey] != was {
		s.Error("the old volume's time has changed")
	}
}

// hooked calls a function after each write that is no dry run. Once that has returned an error, no write goes through.
type hooked struct {
	cluster.API
	after func(verb string) error
	dead  atomic.Bool
}

func (h *hooked) write(verb string, dryRun []string, send func() error) error {
	if h.dead.Load() {
		return errors.New("the command has been killed")
	}
	err := send()
	if err == nil && len(dryRun) == 0 {
		err = h.after(verb)
		h.dead.Store(err != nil)
	}
	return err
}

func (h *hooked) Create(ctx context.Context, at cluster.Address, whole *unstructured.Unstructured, manager string) (made *unstructured.Unstructured, err error) {
	err = h.write("create", nil, func() error { made, err = h.API.Create(ctx, at, whole, manager); return err })
	return made, err
}

func (h *hooked) Patch(ctx context.Context, at cluster.Address, how types.PatchType, data []byte, o metav1.PatchOptions) (now *metav1.PartialObjectMetadata, err error) {
	err = h.write("patch", o.DryRun, func() error { now, err = h.API.Patch(ctx, at, how, data, o); return err })
	return now, err
}

func (h *hooked) Delete(ctx context.Context, at cluster.Address, o metav1.DeleteOptions) error {
	return h.write("delete", o.DryRun, func() error { return h.API.Delete(ctx, at, o) })
}

func replaceWith(s *world.Story, claim string, after func(verb string) error) error {
	s.Helper()
	api, err := cluster.Dial(s.Config)
	s.Check(err)
	client, err := cluster.New(&hooked{API: api, after: after}, adapters.All())
	s.Check(err)
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	session := restore.Session{Client: client, Say: func(string) {}}
	_, err = session.Restore(ctx, restore.Request{Namespace: s.NS, Claims: []string{claim}, Replace: true})
	return err
}

func TestReplaceCanBeKilledAfterAnyWrite(t *testing.T) {
	t.Parallel()
	for i, write := range []string{"reserve", "save", "lift", "delete", "create", "disown", "extend"} {
		t.Run(write, func(t *testing.T) {
			if write != "save" && write != "create" {
				world.OnlyInFull(t)
			}
			s := withKeeper(t)
			old := loseClaim(s, s.NewDisk("data", ""))
			namesake, writes := s.NewDisk("data", "labels: {owner: new}, "+keptMetadata), 0
			s.Log(replaceWith(s, "data", func(string) error {
				if writes++; writes > i {
					return errors.New("killed")
				}
				return nil
			}))
			if writes <= i {
				s.Fatalf("the restore has made only %d writes", writes)
			}
			old.Intact()
			namesake.Intact()

			restoring(s, "pvc/data", "--replace").OK()
			isLive(s, old)
			namesake.Trashed()
			s.Apply(s.DiskClaim("data", "labels: {owner: newer}"), "--server-side", "--field-manager=a-tool")
		})
	}
}

func TestReplaceAgainstAControllerThatMakesTheClaimAgain(t *testing.T) {
	s := withKeeper(t)
	race := func(name, size string) (old, namesake world.Disk, err error) {
		old, namesake = loseClaim(s, s.NewDisk(name, "")), s.NewDisk(name, "")
		return old, namesake, replaceWith(s, name, func(verb string) error {
			if verb == "delete" {
				s.Gone(namesake.Claim)
				s.Apply(strings.Replace(s.DiskClaim(name, ""), "1Gi", size, 1))
			}
			return nil
		})
	}
	old, namesake, err := race("fits", "1Gi")
	s.Check(err)
	isLive(s, old)
	namesake.Trashed()

	old, namesake, err = race("larger", "2Gi")
	if err == nil || !strings.Contains(err.Error(), "made the claim first") {
		s.Fatalf("a lost race has ended with: %v", err)
	}
	namesake.Trashed()
	third := s.Fill(old.Claim)
	s.Contains(restoring(s, "pvc/larger", "--replace").OK(), "asks for 2Gi, and the volume has 1Gi")
	isLive(s, old)
	third.Trashed()
}
