package trash

import (
	"fmt"
	"testing"
	"time"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/world"
)

func TestDiskOutlastsItsClaimByAnyRoute(t *testing.T) {
	world.Shows(t, world.KeptObjectSurvives)
	withControl(t, func(s *world.Story) {
		s.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}")
		owner := s.Ref("ConfigMap", "owner")
		byHand, withNamespace := s.NewDisk("by-hand", ""), s.NewDisk("with-namespace", "")
		collected := s.NewDisk("collected", fmt.Sprintf("ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %s}]", s.Get(owner).GetUID()))

		s.On(byHand.Claim, "delete").OK()
		s.On(owner, "delete").OK()
		byHand.Survives()
		collected.Survives()
		if namesake := s.NewDisk("by-hand", ""); namesake.Volume == byHand.Volume {
			s.Fatal("a new claim of the same name has got the old volume")
		}

		namespace := world.ClusterRef("Namespace", s.NS)
		s.On(namespace, "delete", "--wait=false").OK()
		withNamespace.Survives()
		s.Gone(namespace)
		if !s.Bare && withNamespace.Trashed() != time.Hour {
			s.Errorf("a new volume has %s in the trash, want an hour", withNamespace.Trashed())
		}
	})
}

func TestDiskWaitsWhileKeeperIsDown(t *testing.T) {
	s := worlds.Kept.Story(t)
	noted := s.NewDisk("noted", "")
	noted.Annotated(trash.NoteKey)
	temporary := s.NewDisk("volsync-db-src", "labels: {volsync.backube/cleanup: x}")
	temporary.Annotated(trash.LetGoKey)

	s.StopKeeper()
	unseen, prime := s.NewDisk("unseen", ""), s.NewDisk("prime-0b1c2d3e-0000-4000-8000-0123456789ab", "")
	s.Kubectl("delete", "pvc", "--all").OK()
	temporary.Wiped()
	noted.Held()
	unseen.Held()
	prime.Held()

	s.StartKeeper()
	noted.Trashed()
	unseen.Trashed()
	prime.Wiped()
}
