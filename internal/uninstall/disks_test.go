package uninstall_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv/sandbox"
	"keeper.dev/keeper/internal/trashcan"
	"keeper.dev/keeper/internal/uninstall"
)

const hold = "validatingadmissionpolicybinding/" + guard.HoldName

// withVolumes adds the hold, and volumes: one in use, one held, one that was let go, and one whose marked claim is terminating.
func (s scene) withVolumes() {
	s.Helper()
	policy, err := json.Marshal(guard.CompileHold(trash.Rules{On: true, Default: true}, s.Connect().Tools().Vocabulary, object.Settings{}, "1"))
	s.Check(err)
	s.Create(string(policy))
	s.Create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: going, finalizers: [test.invalid/pod]}}`)
	s.Check(s.Delete("pvc/going"))
	s.Annotate("pvc/going", "keeper.dev/keep=true", trash.SavedKey+"=an-earlier-claim")
	s.addVolume("in-use", "data", s.Metadata("pvc/data").UID)
	s.Annotate("pv/in-use", trash.NoteKey+"={}")
	s.addVolume("held", "held", "gone")
	s.addVolume("let-go", "let-go", "temporary")
	s.Annotate("pv/let-go", trash.LetGoKey+"=temporary")
	s.addVolume("going", "going", s.Metadata("pvc/going").UID)
}

func (s scene) addVolume(name, claim string, uid types.UID) {
	s.Helper()
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {persistentVolumeReclaimPolicy: Delete,
  hostPath: {path: /%[1]s}, claimRef: {namespace: shop, name: %s, uid: %q}}}`, name, claim, uid))
	at := trashcan.Address(name)
	at.Status = true
	_, err := s.API.Patch(s.Context(), at, types.MergePatchType, []byte(`{"status":{"phase":"Bound"}}`), metav1.PatchOptions{FieldManager: "test"})
	s.Check(err)
}

// fates says of each volume its reclaim policy, and what the trash has written on it.
func (s scene) fates() map[string]string {
	fates := map[string]string{}
	for _, name := range []string{"in-use", "held", "let-go", "going"} {
		var pv corev1.PersistentVolume
		s.Get("pv/"+name, &pv)
		v := trash.ReadVolume(object.NewVocabulary(), &pv)
		fates[name] = string(v.Policy)
		switch _, noted := trash.Forget(v); {
		case v.Record != nil && v.Record.PurgeAt.IsZero():
			fates[name] += ", no limit"
		case v.Record != nil:
			fates[name] += ", trashed"
		case noted:
			fates[name] += ", noted"
		}
	}
	return fates
}

var withoutKeeper = map[string]string{"in-use": "Delete", "held": "Retain, trashed", "let-go": "Delete", "going": "Retain, no limit"}

func TestADryRunTellsWhatBecomesOfVolumes(t *testing.T) {
	inScene(t, func(s scene) {
		s.withVolumes()
		foretold, err := s.remove(uninstall.Removal{DryRun: true}, s.ReadOnly)
		s.Check(err)
		done, err := s.remove(uninstall.Removal{})
		s.Check(err)
		s.Equal("the steps", done, foretold)
		s.Equal("the volumes", withoutKeeper, s.fates())
		s.Equal("the claim's note", "", s.Metadata("pvc/going").Annotations[trash.SavedKey])
	})
}

func TestNoInterruptionLeavesADiskWithoutTheHoldOrRetain(t *testing.T) {
	stride := map[bool]int{false: 1, true: 7}[testing.Short()]
	for allowed, stopped := 0, true; stopped; allowed += stride {
		inScene(t, func(s scene) {
			s.withVolumes()
			writes := 0
			_, err := s.remove(uninstall.Removal{}, func(_ context.Context, r memory.Request, send func() error) error {
				if r.Writes() {
					writes++
				}
				if writes > allowed {
					return errors.New("the command has been killed")
				}
				return send()
			})
			stopped = err != nil && writes > allowed
			if s.Metadata(hold) == nil {
				s.Equal("the held volume, once the hold has gone", withoutKeeper["held"], s.fates()["held"])
			}
			_, err = s.remove(uninstall.Removal{})
			s.Check(err)
			s.Equal(fmt.Sprintf("the volumes, stopped after %d writes", allowed), withoutKeeper, s.fates())
		})
	}
}

func TestTheHoldStaysIfAVolumeCannotBeReadOrWritten(t *testing.T) {
	for _, request := range []string{"list persistentvolumes", "list persistentvolumeclaims", "patch persistentvolumes held", "patch persistentvolumes going"} {
		inScene(t, func(s scene) {
			s.withVolumes()
			_, err := s.remove(uninstall.Removal{}, sandbox.Forbid(request))
			if !strings.Contains(fmt.Sprint(err), "the trash's admission policy stay") || s.Metadata(hold) == nil {
				s.Errorf("with no right to %s, the hold has gone, or the error does not say that it stays: %v", request, err)
			}
		})
	}
}

func TestAClaimThatGoesJustBeforeTheHoldKeepsItsDisk(t *testing.T) {
	inScene(t, func(s scene) {
		s.withVolumes()
		_, err := s.remove(uninstall.Removal{}, func(_ context.Context, r memory.Request, send func() error) error {
			if r.String() == "delete validatingadmissionpolicybindings "+guard.HoldName {
				s.Check(s.Delete("pvc/data"))
			}
			return send()
		})
		s.Check(err)
		s.Equal("its volume", "Retain, trashed", s.fates()["in-use"])
	})
}
