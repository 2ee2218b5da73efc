package controller

import (
	"encoding/json"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
)

// These stories lead straight to states that the random sequences reach only once in thousands.

func TestARemovedReleaseGetsItsRetentionBackAfterARefusal(t *testing.T) {
	play(t, 1, func(q *sequence) {
		q.run(q.installing())
		q.toggleMark(q.claim)
		q.settle()
		q.run(step{"uninstall", q.uninstall})
		q.settle()
		q.calm = true
		q.afflict(lasting404s)
		q.Check(q.Delete("retention/db"))
		q.work(100)
		q.settle()
	})
}

func TestTheRuleOfAPolicyThatWentWhileItWasWrittenIsLetGo(t *testing.T) {
	for seed := range uint64(20) {
		play(t, seed, func(q *sequence) {
			q.run(q.installing())
			q.settle()
			q.calm = true
			q.afflict(slowPatches)
			q.togglePolicy(q.extra)
			q.work(1 + int(seed)%4)
			q.sleep(statusPace)
			q.togglePolicy(q.extra)
			q.work(100)
			q.settle()
		})
	}
}

func TestAWriteThatARestoreUndidBeforeItsWatchToldOfItIsMadeAgain(t *testing.T) {
	for name, ask := range map[string]func(*sequence){
		guard.RegisterName:       func(q *sequence) { q.toggleMark(q.claim) },
		guard.NamespaceRulesName: func(q *sequence) { q.togglePolicy(q.claim) },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, 1, func(q *sequence) {
				q.run(q.installing())
				q.settle()
				q.calm = true
				ask(q)
				q.takeSnapshot()
				q.afflict(stuckAdmissionPolicies)
				for range 20 {
					q.work(100)
					q.sleep(statusPace)
				}
				q.Equal("whether it is written", true, q.hasAdmissionPolicy(name))
				q.beginOutage()
				q.restore(q.snapshots[0])
				q.Equal("whether the snapshot has it", false, q.hasAdmissionPolicy(name))
				q.settle()
				q.Equal("whether it is written again", true, q.hasAdmissionPolicy(name))
			})
		})
	}
}

func TestAnEntryThatARestoreBroughtBackLeavesTheRegister(t *testing.T) {
	play(t, 1, func(q *sequence) {
		q.run(q.installing())
		q.toggleMark(q.claim)
		q.settle()
		q.run(step{"uninstall", q.uninstall})
		q.settle()
		q.calm = true
		var stored admissionv1.ValidatingAdmissionPolicy
		q.Get("validatingadmissionpolicy/"+guard.RegisterName, &stored)
		q.toggleMark(q.claim)
		q.settle()
		q.Equal("whether there is a register", false, q.hasAdmissionPolicy(guard.RegisterName))

		// A snapshot can fall between the end of a Retention and the write of the register. Nothing else then leads to the app.
		stored.UID, stored.ResourceVersion, stored.ManagedFields = "", "", nil
		manifest, err := json.Marshal(stored)
		q.Check(err)
		q.Create(string(manifest))
		q.settle()
		q.Equal("whether there is one in the end", false, q.hasAdmissionPolicy(guard.RegisterName))
	})
}

func (q *sequence) hasAdmissionPolicy(name string) bool {
	return q.Metadata("validatingadmissionpolicy/"+name) != nil
}

func TestAnAppWithoutRecordsWaitsForOthersAndNotForItself(t *testing.T) {
	loose, release := object.AppKey{Namespace: "shop", Name: object.Unmanaged}, object.AppKey{Namespace: "shop", Name: "db"}
	x := newIndex(Shard{})
	x.marked = func(object.AppKey) []object.Ref { return []object.Ref{object.NewRef(object.NamespaceKind, "", "shop")} }
	// Its own new Retention makes it expected. If that hid its objects, each pass would undo the one before.
	if x.expect(loose); len(x.Unlisted(loose, false)) == 0 {
		t.Error("it waits for itself")
	}
	if x.expect(release); len(x.Unlisted(loose, false)) > 0 {
		t.Error("it does not wait for a release that may list the object")
	}
}
