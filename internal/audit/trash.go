package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/trashcan"
)

// These are about the volumes in the trash, and those on their way in or out.
const (
	trashUnknown        Code = "TrashUnknown"
	volumeHeld          Code = "VolumeHeld"
	purgeHeldBack       Code = "PurgeHeldBack"
	purgeOverdue        Code = "PurgeOverdue"
	purgeUnfinished     Code = "PurgeUnfinished"
	restoreUnfinished   Code = "RestoreUnfinished"
	trashDelaysRestores Code = "TrashDelaysRestores"
	namesakeSharesDisk  Code = "NamesakeSharesDisk"
)

const (
	// longestHold is how long a controller that runs may take to see to a held volume.
	longestHold = 3 * time.Second
	// longestPurge is how long a purge may take to start once it is due, and then to end.
	longestPurge = 15 * time.Minute
)

var listTrash = fix{"See that Keeper's controller runs. To see the volumes:", "keeper trash list -A"}

// checkHeld finds the volumes that wait for Keeper. Each volume is held for a moment, so it looks again.
func (a *auditor) checkHeld(ctx context.Context) {
	held := slices.DeleteFunc(slices.Clone(a.disks.own), func(v *trash.Volume) bool {
		return a.disks.Stage(v) != trash.Held || !a.hold.Rules.Holds(a.Guard.Settings, v)
	})
	_ = wait.PollUntilContextTimeout(ctx, longestHold/3, longestHold, true, func(ctx context.Context) (bool, error) { // what is left afterwards is the answer
		var refs []object.Ref
		for _, v := range held {
			refs = append(refs, v.Ref())
		}
		now := a.View.Listing("").Look(ctx, refs)
		held = slices.DeleteFunc(held, func(v *trash.Volume) bool {
			seen := now[v.Ref()]
			return seen.Unreadable == "" && (seen.Object == nil || seen.Object.ResourceVersion != v.ResourceVersion)
		})
		return len(held) == 0, nil
	})
	if len(held) > 0 {
		a.report(volumeHeld, nil, aboutOne(held), fix{"Leave the admission policy " + a.hold.Policy.Name + " in place, as only that keeps the disks. " + listTrash.text, listTrash.command},
			"The API server holds %s until Keeper's controller is back. No disk is lost meanwhile. Deleted claims: %s.", sum(held), claimsOf(held))
	}
}

// checkTrashed looks at the volumes that have a record.
func (a *auditor) checkTrashed() {
	var trashed, overdue, unfinished []*trash.Volume
	heldBack := map[string][]*trash.Volume{}
	for _, v := range a.disks.own {
		switch stage := a.disks.Stage(v); {
		case a.disks.HalfRestored(v):
			_, finish, _ := strings.Cut(trashcan.Describe(&a.disks.Cluster, v).Detail, "run: ")
			a.report(restoreUnfinished, nil, new(v.Ref()), fix{"If no restore is running, finish it:", finish},
				"%s is half restored. Until that ends, it is never purged.", a.sized(v.Ref()))
		case stage == trash.Purging:
			if v.Phase == corev1.VolumeFailed || a.disks.Now.Sub(a.disks.written[v]) > longestPurge {
				unfinished = append(unfinished, v)
			}
		case stage == trash.Trashed:
			trashed = append(trashed, v)
			if why := a.whyNotPurged(v); why != "" {
				heldBack[why] = append(heldBack[why], v)
			} else if a.isOverdue(v) {
				overdue = append(overdue, v)
			}
		}
	}
	for why, volumes := range heldBack {
		a.note(purgeHeldBack, aboutOne(volumes), fix{"Get back what is wanted with keeper trash restore, and delete the rest with keeper trash purge. To see the volumes:", listTrash.command},
			"Keeper does not purge a volume if %s. So the trash goes on holding %s. Deleted claims: %s.", why, sum(volumes), claimsOf(volumes))
	}
	if len(overdue) > 0 {
		a.report(purgeOverdue, nil, aboutOne(overdue), fix{"See that Keeper's controller runs, and not in audit mode, or run keeper trash purge. To see the volumes:", listTrash.command},
			"Nothing purges %s, although the time in the trash is up. Deleted claims: %s.", sum(overdue), claimsOf(overdue))
	}
	if len(unfinished) > 0 {
		a.report(purgeUnfinished, nil, aboutOne(unfinished),
			fix{"See that it runs, and has the volume's class and Secrets. Deleting the volume would leave its disk behind. To see its events:", a.on(unfinished[0].Ref(), "kubectl", "describe")},
			"The provisioner has not finished the purge of %s. Deleted claims: %s.", sum(unfinished), claimsOf(unfinished))
	}
	for _, restorer := range app.Each[cascade.Restorer](a.View.Tools()) {
		if trouble, advice := restorer.BeforeRestore(a.View.Kinds()); trouble != "" && len(trashed) > 0 {
			a.note(trashDelaysRestores, aboutOne(trashed), fix{text: advice}, "The trash holds %s. %s", sum(trashed), trouble)
		}
	}
}

func (a *auditor) whyNotPurged(v *trash.Volume) string {
	if v.Record.PurgeAt.IsZero() {
		return "it has no time limit, as when its claim was kept"
	}
	if a.disks.ID == "" && !v.Kept(a.Guard.Settings) {
		return "" // Namespaces are unread, so the cluster's own UID is too
	}
	return a.disks.HeldBack(v)
}

// isOverdue is for a volume that nothing holds back. One that shares its disk waits for the others' time.
func (a *auditor) isOverdue(v *trash.Volume) bool {
	late := func(v *trash.Volume) bool {
		due := v.Record.PurgeAt
		if v.Record.IsWarned() {
			due = v.Record.Due(a.disks.Now)
		}
		return a.disks.Now.Sub(due) > longestPurge
	}
	return late(v) && !slices.ContainsFunc(a.disks.Sharing(v), func(other *trash.Volume) bool { return other.Record == nil || !late(other) })
}

// checkWaitingClaims passes on the events that the controller gives them. That the trash has filled a class is only a guess, and so a note.
func (a *auditor) checkWaitingClaims() {
	waiting, _ := a.disks.WaitingClaims()
	for _, claim := range waiting {
		matter, next, _ := strings.Cut(strings.TrimPrefix(claim.Message, "This claim"), ". ")
		if a.report(Code(claim.Reason), nil, &claim.Ref, fix{text: next}, "%s%s.", claim.Ref, matter); claim.Volume == "" {
			a.findings[len(a.findings)-1].Level = Note
		}
	}
}

// checkNamesakes notes the classes with which the trash changes what a new claim finds on its disk.
func (a *auditor) checkNamesakes() {
	for _, class := range a.disks.classes {
		var parameter string
		for _, provisioner := range app.Each[cascade.Provisioner](a.View.Tools()) {
			parameter = cmp.Or(parameter, provisioner.SharesDisks(class))
		}
		if parameter != "" && slices.ContainsFunc(a.disks.own, func(v *trash.Volume) bool {
			return v.Class == class.Name && (v.Record != nil || a.hold.Rules.Holds(a.Guard.Settings, v))
		}) {
			ref := object.NewRef(trash.Classes.Kind, "", class.Name)
			a.note(namesakeSharesDisk, &ref, fix{text: "To start afresh, run keeper trash purge before the claim is made again. Or use a class that puts the volume's name into that parameter."},
				"%s gives a new claim the disk of an earlier one of that name, by its parameter %s. While that one is in the trash, the new claim finds the old data.", ref, phrase.OneLine(parameter))
		}
	}
}
