package plan_test

import (
	"testing"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// onlyKeptLeft is an uninstall that the guard has refused for the claim, after Helm deleted the Secret.
var onlyKeptLeft = all(marked(claim), tagged(claim, ""), inRetention(claim, []v1alpha1.Mark{userMark}), status(record.StatusUninstalling), absent(secret))

func withHooks(h record.Hooks) change { return func(s *scene) { s.Head().Content.Hooks = h } }

func TestTheHistoryOfARefusedUninstall(t *testing.T) {
	stays, goes := []string{"MarkUninstalled"}, []string{"RemoveRecords"}
	neverStored := func(s *scene) { s.Head().Object.Labels = map[string]string{"createdAt": "1"} }
	uneditable := func(s *scene) { s.Refused[s.Head().Object.Ref] = "it would pass 1 MiB" }
	fleet := parent(func(p *helm.Parent) { p.TakesSeals = true })
	earlierUneditable := func(s *scene) {
		earlier := helm.Record{Object: &object.Object{Ref: object.NewRef(object.SecretKind, "shop", "earlier")}, Status: record.StatusDeployed, Content: &helm.Content{}}
		s.Records, s.Refused[earlier.Object.Ref] = append([]helm.Record{earlier}, s.Records...), "a webhook refuses"
	}
	asked := all(checking(helm.DenialFinish), parent(func(p *helm.Parent) { p.Uninstall.KeepHistory, p.Uninstall.NoSeal = true, true }))
	unseen := all(onlyKeptLeft, checking(helm.DenialFinish), parent(func(p *helm.Parent) { p.Uninstall.Unseen = true }))
	seenDeployed := func(s *scene) { s.Head().Object.UID, s.Retention.Spec.DeployedRecord = "newest", "newest" }
	earlier := func(status string) change {
		return func(s *scene) {
			o := &object.Object{Ref: object.NewRef(object.SecretKind, "shop", "earlier"), UID: "earlier"}
			s.Records, s.Retention.Spec.DeployedRecord = append([]helm.Record{{Object: o, Status: status, Content: &helm.Content{}}}, s.Records...), o.UID
		}
	}
	checkPlans(t, map[string]planCase{
		"Remote":            {"Flux's retry knows whether it is wanted.", all(unseen, seenDeployed), stays},
		"RemoteUpgraded":    {"Only a deployed revision supersedes another.", all(unseen, earlier(record.StatusSuperseded)), stays},
		"RemoteBadInstall":  {"A remediation has no retry.", unseen, goes},
		"RemoteBadUpgrade":  {"Nor has this one.", all(unseen, earlier(record.StatusDeployed)), goes},
		"RemoteBadTest":     {"Nor this.", all(unseen, seenDeployed, withHooks(record.Hooks{TestUnfinished: true})), goes},
		"Asked":             {"Flux can be told to keep it.", all(onlyKeptLeft, asked), stays},
		"EarlierStuck":      {"Helm installs all the same.", all(onlyKeptLeft, earlierUneditable), stays},
		"EarlierStuckAsked": {"Flux would upgrade from it without limit.", all(onlyKeptLeft, asked, earlierUneditable), nil},
		"PlainHelm":         {"It may have been given --keep-history.", onlyKeptLeft, stays},
		"Fleet":             {"Its agent cannot install over an uninstalled record.", all(onlyKeptLeft, fleet), goes},
		"Remediation":       {"Nor can Flux.", all(onlyKeptLeft, checking(helm.DenialFinish)), goes},
		"Atomic":            {"A failed install keeps no history, and is run again.", all(onlyKeptLeft, neverStored), goes},
		"AtomicWithHook":    {"The hook's start has dropped the label.", all(onlyKeptLeft, withHooks(record.Hooks{InstallRunning: true})), goes},
		"KilledUpgrade":     {"Earlier revisions were deployed.", all(onlyKeptLeft, neverStored, func(s *scene) { s.Head().Revision = 2 }), stays},
		"Uneditable":        {"A refused write is no reason to destroy it.", all(onlyKeptLeft, uneditable), nil},
		"UneditableFleet":   {"Nothing else would end it.", all(onlyKeptLeft, uneditable, fleet), goes},
	})
}

func TestAPreDeleteHookThatMayStillRun(t *testing.T) {
	running := all(onlyKeptLeft, withHooks(record.Hooks{PreDelete: true, PreDeleteUnfinished: true}))
	expired := document(secret, func(d *manifest.Document) { d.Expires = true })
	checkPlans(t, map[string]planCase{
		"JobExpired": {"Helm has deleted nothing yet, so a retry needs the hook.", all(running, expired), []string{"record: seal data"}},
		"SecondRun": {"It has run once, so the next attempt does without it; the records stay while it may run.", running,
			[]string{"record: seal data disarm {Pre:true Post:false}"}},
		"Disarmed": {"That does not stop it.", all(onlyKeptLeft, document(claim, func(d *manifest.Document) { d.Edit.Seal = manifest.SealDenied }),
			withHooks(record.Hooks{PreDeleteUnfinished: true, Disarmed: record.Disarm{Pre: true}})), nil},
	})
}

func TestASealThatExposesASecretIsWrittenAnew(t *testing.T) {
	checkPlans(t, map[string]planCase{
		"Exposed": {"The edits are the same, and their form is not.",
			all(held, document(secret, func(d *manifest.Document) { d.Exposed = true }), absent(secret)), []string{"record: seal data"}},
	})
}
