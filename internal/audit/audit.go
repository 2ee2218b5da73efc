// Package audit says how safe each claim is, and finds the keeps that would not hold and what earlier removals have left behind. It only reads.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/inventory"
)

// Level says whether a finding fails the audit.
type Level string

// The levels.
const (
	Problem Level = "problem"
	Note    Level = "note"
)

// Code is the stable name of a kind of finding. docs/audit.md lists them.
type Code string

// The codes of the audit's own checks. A notice of the planner has its reason for a code.
const (
	markIgnored          Code = "MarkIgnored"
	keepNotSealed        Code = "KeepNotSealed"
	policyValue          Code = "PolicyValue"
	namespaceDefeatsKeep Code = "NamespaceDefeatsKeep"
	crdDefeatsKeep       Code = "CRDDefeatsKeep"
	ownerDefeatsKeep     Code = "OwnerDefeatsKeep"
	hookDefeatsKeep      Code = "HookDefeatsKeep"
	passwordWouldGo      Code = "PasswordWouldGo"
	staleKeep            Code = "StaleKeep"
	listedTwice          Code = "ListedTwice"
	leftover             Code = "Leftover"
	leftoverClaim        Code = "LeftoverClaim"
	releasedVolume       Code = "ReleasedVolume"
	stuckUninstalling    Code = "StuckUninstalling"
	recordUnreadable     Code = "RecordUnreadable"
	keptLeftover         Code = "KeptLeftover"
)

// Finding is one thing to know or to fix. It is also the command's JSON.
type Finding struct {
	Code  Code  `json:"code"`
	Level Level `json:"level"`
	// Object is nil if the finding is about an app as a whole.
	Object *object.Ref `json:"object,omitempty"`
	// Related has the other objects that it concerns, of which the message may name only a few.
	Related []object.Ref `json:"related,omitempty"`
	// Release is "NAMESPACE/NAME", or empty.
	Release string `json:"release,omitempty"`
	Message string `json:"message"`
	// Fix says what to do, and Command, if any, is the line to paste for that.
	Fix     string `json:"fix"`
	Command string `json:"command,omitempty"`
}

// Report is the result of an audit. It is also the command's JSON.
type Report struct {
	Picture `json:",inline"`
	// Findings come with the problems first.
	Findings []Finding `json:"findings"`

	auditor *auditor
}

// auditor holds what the checks share.
type auditor struct {
	*inventory.Inventory
	storage inventory.Storage
	kept    []inventory.Kept
	isKept  map[object.Ref]bool
	apps    map[object.AppKey]*inventory.App
	// installation is Keeper's own objects, and containers the Namespaces and CRDs of the kept ones.
	installation []*object.Object
	containers   []object.Ref
	// seen has every object that was read, and claims those claims that are audited.
	seen   map[object.Ref]*object.Object
	claims []*object.Object
	// surroundings are the cluster-scoped objects that could take the claims of an audited namespace along.
	surroundings []*object.Object
	isParent     map[object.Ref]bool
	users        object.Users
	chains       chains
	graph        *graph.Reader
	threats      cascade.Threats
	removals     []cascade.StorageRemoval
	hold         cascade.Hold
	// disks is nil if volumes or claims cannot be read.
	disks *disks
	// inTrash has the volumes that Keeper has put there, even then.
	inTrash  map[object.Ref]bool
	findings []Finding
}

// Run makes every check. It adds to the inventory's Unread.
func Run(ctx context.Context, inv *inventory.Inventory) *Report {
	a := &auditor{
		Inventory: inv, storage: inv.Storage(ctx), kept: inv.Kept(),
		isKept: map[object.Ref]bool{}, inTrash: map[object.Ref]bool{}, apps: map[object.AppKey]*inventory.App{},
		isParent: map[object.Ref]bool{}, findings: []Finding{},
	}
	a.claims = slices.DeleteFunc(slices.Clone(inv.Objects), func(o *object.Object) bool { return !o.IsClaim() })
	slices.SortFunc(a.claims, object.Compare)
	for _, k := range a.kept {
		a.isKept[k.ObjectReference] = true
		a.containers = append(a.containers, cascade.Containers(k.ObjectReference, inv.View.Kinds().Served)...)
	}
	a.containers = slices.Compact(slices.SortedFunc(slices.Values(a.containers), object.CompareRefs))
	a.readInstallation(ctx)
	a.hold = graph.ReadHold(ctx, inv.View, inv.Guard)
	a.disks = a.readDisks(ctx)
	a.findThreats(ctx)
	picture := a.drawPicture(ctx)
	a.passOverUnrelated(picture)
	a.checkInstallation()
	a.checkPolicies(ctx)
	for _, o := range inv.Objects {
		if o.HasKeepKeys() && !o.Deleting {
			a.checkPolicyValue(o)
			a.checkMarks(o)
		}
	}
	a.checkKeeps(ctx)
	for _, r := range inv.Apps {
		if a.inScope(r) {
			a.checkApp(ctx, r)
		}
	}
	a.checkLeftovers(ctx)
	a.checkVolumes(ctx)
	a.checkDisks(ctx, picture)
	told := a.foretold()
	a.checkOutlastedPasswords(told)
	a.checkLosses(told)
	a.passOverUnrelated(picture) // the checks have read more
	slices.SortFunc(a.findings, func(x, y Finding) int {
		return cmp.Or(cmp.Compare(y.Level, x.Level), cmp.Compare(x.Code, y.Code), cmp.Compare(x.Release, y.Release), cmp.Compare(x.Message, y.Message))
	})
	findings := slices.CompactFunc(a.findings, func(x, y Finding) bool { return x.Code == y.Code && x.Message == y.Message })
	return &Report{Picture: picture, Findings: findings, auditor: a}
}

// passOverUnrelated needs the volumes only while a claim's standing depends on them. Their other faults are for the audit of the cluster to tell.
func (a *auditor) passOverUnrelated(picture Picture) {
	if picture.Summary[Unknown].Claims > 0 {
		a.PassOverUnrelated(object.VolumeKind)
	} else {
		a.PassOverUnrelated()
	}
}

// inScope is false for an app of another namespace that was read only because it has the name of one here.
func (a *auditor) inScope(r *inventory.App) bool {
	return a.Namespace == "" || r.Key.Namespace == a.Namespace || r.Named().Namespace == a.Namespace ||
		r.NamesOnly() && slices.ContainsFunc(r.Own(), func(o *object.Object) bool { return o.Ref.Namespace == a.Namespace })
}

func (a *auditor) report(code Code, r *inventory.App, ref *object.Ref, remedy fix, format string, args ...any) {
	f := Finding{Code: code, Level: Problem, Object: ref, Message: fmt.Sprintf(format, args...), Fix: remedy.text, Command: remedy.command}
	if code == keptLeftover || code == claimWouldGo || code == policyKeepsNothing {
		f.Level = Note
	}
	if r != nil && r.Key.Name != object.Unmanaged {
		f.Release = r.Key.String()
	} else if r == nil && ref != nil {
		if owner := a.Owner(*ref); owner != nil && owner.Key.Name != object.Unmanaged {
			f.Release = owner.Key.String()
		}
	}
	a.findings = append(a.findings, f)
}

// relate adds objects to the last finding.
func (a *auditor) relate(refs ...object.Ref) {
	a.findings[len(a.findings)-1].Related = slices.SortedFunc(slices.Values(refs), object.CompareRefs)
}

// note is report for a finding that does not fail the audit.
func (a *auditor) note(code Code, ref *object.Ref, remedy fix, format string, args ...any) {
	a.report(code, nil, ref, remedy, format, args...)
	a.findings[len(a.findings)-1].Level = Note
}
