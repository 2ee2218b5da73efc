package trash

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// life is what the test knows of one disk.
type life struct {
	world.Disk
	// lostClaim is zero while the claim exists.
	lostClaim time.Time
	stays     bool
}

// internal/controller has many more of these, and more sorts of step, in memory. Here the volume controller and the provisioner are real.
func TestRandomSequencesOnRealDisks(t *testing.T) {
	world.OnlyInFull(t)
	const steps, retainFor = 150, 6 * time.Second
	s, dice := onItsOwn(t), rand.New(rand.NewPCG(1, 0))
	applyTrashPolicy(s, "", "retainFor: "+retainFor.String())
	var lives []*life
	noneWentEarly := func() {
		for _, l := range lives {
			if err := l.Read(); err != nil && (l.stays || l.lostClaim.IsZero() || time.Since(l.lostClaim) < retainFor) {
				s.Fatalf("a disk has gone that had to stay (for good: %t; its claim went at %s): %v", l.stays, l.lostClaim, err)
			}
		}
	}
	for step := range steps {
		if len(lives) == 0 || dice.IntN(4) == 0 {
			lives = append(lives, &life{Disk: s.NewDisk(fmt.Sprint("data-", step), "")})
		}
		switch l, throw := lives[max(0, len(lives)-1-dice.IntN(4))], dice.IntN(10); {
		case throw < 2 && s.Controller != nil:
			s.Controller.Kill()
			s.Controller = nil
		case throw < 4 && s.Controller == nil:
			s.StartKeeper()
		case !l.lostClaim.IsZero():
		case throw == 4:
			s.On(l.Volume, "patch", "-p", patchToRetain).OK()
			l.stays = true
		case throw == 5 && !l.stays:
			s.On(l.Claim, "annotate", object.KeepKey+"=false").OK()
			s.On(l.Volume, "annotate", object.KeepKey+"=true").OK()
			l.stays = true
		default:
			if throw == 6 && !l.stays && l.Finalized {
				s.On(l.Volume, "delete", "--wait=false").OK()
			}
			l.lostClaim = time.Now()
			s.On(l.Claim, "delete", "--wait=false").OK()
		}
		noneWentEarly()
	}
	if s.Controller == nil {
		s.StartKeeper()
	}
	purged := 0
	for _, l := range lives {
		if !l.stays && !l.lostClaim.IsZero() {
			l.Wiped()
			purged++
		}
		noneWentEarly()
	}
	if t.Logf("%d disks, of which %d were purged", len(lives), purged); purged == 0 || purged == len(lives) {
		t.Error("the sequence proves little")
	}
}
