package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// nextRevision upgrades the release to a manifest with the claim, mounted, and without the Secret.
func nextRevision(s *scene) {
	head := *s.Head()
	head.Revision++
	head.Object = &object.Object{Ref: object.NewRef(object.SecretKind, "shop", fmt.Sprint("record", head.Revision))}
	head.Content = &helm.Content{Namespace: "shop", Documents: []manifest.Document{
		{Ref: claim, Edit: manifest.Edit{Seal: manifest.SealEarly}, Pods: &object.Pods{Claims: []string{claim.Name}}},
	}}
	s.Head().Status = "superseded"
	s.Records = append(s.Records, head)
}

func TestAReplacedSecretIsLeftForHelmToDelete(t *testing.T) {
	holds := v1alpha1.Cause{Reason: app.ReasonDependency, Source: "holds " + claim.String(), Holder: &claim}
	replaced := all(defaults, held, tagged(secret, object.KeptForDependents), inRetention(secret, nil, holds), nextRevision)
	leftover := all(defaults, held, nextRevision, func(s *scene) { s.Head().Content.Leftovers = []object.Ref{secret} })
	lists, drops := []string{"record2 lists auth"}, []string{"record2 lists none"}
	for name, tc := range map[string]struct {
		reason string
		seen   change
		want   []string
	}{
		"Replaced":     {"Helm would have deleted it.", replaced, lists},
		"Listed":       {"The edit is made once.", leftover, nil},
		"NeverKept":    {"Helm has left it for reasons of its own.", all(defaults, held, nextRevision), nil},
		"NoHistory":    {"No revision has its values.", all(replaced, func(s *scene) { s.Records = s.Records[1:] }), nil},
		"ClaimUnkept":  {"Taking a keep back deletes nothing.", all(replaced, overruled(claim)), []string{"record lists none", "record2 lists none"}},
		"ChartKeepsIt": {"Helm would have spared it.", all(replaced, written("helm", secret, object.PolicyKey, object.PolicyKeep)), nil},
		"SealedLate":   {"Something compares the manifest.", all(replaced, func(s *scene) { s.Settings.Sealing = v1alpha1.SealLate }), drops},
		"Fleet":        {"It would take the stub for drift.", all(replaced, parent(func(p *helm.Parent) { p.TakesSeals = true })), nil},
		"Deleted":      {"The stub has done its job.", all(leftover, absent(secret)), drops},
		"Marked":       {"It is kept again.", all(leftover, marked(secret)), drops},
		"TakenOver":    {"It is another release's.", all(leftover, written("helm", secret, object.ReleaseNameKey, "other")), drops},
		"Namesake":     {"Somebody has made one of that name.", all(leftover, exists(secret)), drops},
		"Unreadable":   {"What is unknown stays as it is.", all(leftover, unreadable(secret)), nil},
		"Uninstalled":  {"A rollback would copy it.", all(leftover, status(record.StatusUninstalled)), drops},
		"ReadAgain": {"The app has a use for it.",
			all(leftover, document(claim, func(d *manifest.Document) { d.SecretNames = []string{secret.Name} })), drops},
		"UpgradeFailed": {"It moves to the newest record first.",
			all(leftover, nextRevision, status("failed")), []string{"record3 lists auth", "record2 lists none"}},
		"Upgrading": {"Only the older record remembers it.", all(leftover, nextRevision, status("pending-upgrade")), nil},
		"KeptWhilePending": {"The guard would refuse each rollback to that revision.",
			all(leftover, nextRevision, status("pending-rollback"), marked(secret)), drops},
	} {
		var got []string
		for _, action := range plan.New(snapshot(tc.seen)).Actions {
			if edit, ok := action.(helm.EditRecord); ok && len(edit.Leftovers) > 0 {
				got = append(got, edit.Record.Ref.Name+" lists "+edit.Leftovers[0].Name)
			} else if ok {
				got = append(got, edit.Record.Ref.Name+" lists none")
			}
		}
		slices.Sort(got)
		if diff := cmp.Diff(slices.Sorted(slices.Values(tc.want)), got); diff != "" {
			t.Errorf("%s: %s (-want +got):\n%s", name, tc.reason, diff)
		}
	}
}

// namespaceLists gives the Namespace of the records a list of unfrozen Secrets for each of the releases.
func namespaceLists(releases ...string) change {
	return func(s *scene) {
		meta := &metav1.ObjectMeta{Name: namespace.Name, Annotations: map[string]string{}}
		for _, release := range releases {
			meta.Annotations[object.UnfrozenPrefix+release], meta.Labels = "shop/auth", map[string]string{object.UnfrozenLabel: "true"}
		}
		s.RecordNamespace.Object = adapters.All().Digest(object.NamespaceKind, meta)
	}
}

func TestTheNamespaceListsASecretThatAReinstallMightOverwrite(t *testing.T) {
	fixed := all(marked(secret), tagged(secret, ""), sealed(secret), inRetention(secret, []v1alpha1.Mark{userMark}), namespaceLists())
	drawn := all(fixed, document(secret, func(d *manifest.Document) { d.Drawn = true }))
	onTheList := all(drawn, namespaceLists("db"))
	unsealed := document(secret, func(d *manifest.Document) { d.Edit, d.Drawn = manifest.Edit{}, false })
	for name, tc := range map[string]struct {
		reason string
		seen   change
		want   []string
	}{
		"Drawn":        {"The next install would draw another.", drawn, []string{"list shop/auth", "label true"}},
		"Listed":       {"It is written once.", onTheList, nil},
		"Fixed":        {"The next install gives it the same values.", fixed, nil},
		"NowFixed":     {"The values have the password by now.", all(fixed, namespaceLists("db")), []string{"list removed", "label removed"}},
		"FirstInstall": {"A backup of its pending record has to go back in.", all(drawn, status("pending-install")), nil},
		"Upgraded":     {"The seal is about to come.", all(onTheList, unsealed), nil},
		"Uninstalling": {"The freeze comes first.", all(onTheList, status(record.StatusUninstalling)), []string{"freeze", "list removed", "label removed"}},
		"FreezeFails":  {"Nothing else protects it.", all(onTheList, removed, unwritable(secret)), nil},
		"Unreadable":   {"What is unknown stays as it is.", all(onTheList, removed, unreadable(secret)), nil},
		"Unkept":       {"A keep goes completely.", all(onTheList, overruled(secret)), []string{"list removed", "label removed"}},
		"Lapsed":       {"Likewise.", all(removed, namespaceLists("db")), []string{"list removed", "label removed"}},
		"Neighbour":    {"Another release still needs the label.", all(absent(secret), namespaceLists("db", "other")), []string{"list removed"}},
		"Audit":        {"Keeper only reports.", all(drawn, func(s *scene) { s.Settings.Audit = true }), nil},
	} {
		var got []string
		note := func(what string, values map[string]*string, key string) {
			if value, changed := values[key]; value != nil {
				got = append(got, what+" "+*value)
			} else if changed {
				got = append(got, what+" removed")
			}
		}
		for _, action := range plan.New(snapshot(tc.seen)).Actions {
			patch, _ := action.(object.Patch)
			if patch.Annotations[object.FrozenKey] != nil {
				got = append(got, "freeze")
			}
			note("list", patch.Annotations, object.UnfrozenPrefix+"db")
			note("label", patch.Labels, object.UnfrozenLabel)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s (-want +got):\n%s", name, tc.reason, diff)
		}
	}
	for reason, seen := range map[string]change{
		"ObjectNotWritable": all(drawn, unwritable(namespace)),
		"ObjectUnreadable":  all(drawn, func(s *scene) { s.RecordNamespace = app.Lookup{Unreadable: "access is forbidden"} }),
	} {
		if got := noticeReasons(seen); !slices.Equal(got, []string{reason}) {
			t.Errorf("the notices are %v, want %s", got, reason)
		}
	}
}

func TestUndoTakesEveryListOffANamespace(t *testing.T) {
	patch := plan.UndoPatch(snapshot(namespaceLists("db", "other")).RecordNamespace.Object, nil)
	want := []map[string]*string{{object.UnfrozenPrefix + "db": nil, object.UnfrozenPrefix + "other": nil}, {object.UnfrozenLabel: nil}}
	if diff := cmp.Diff(want, []map[string]*string{patch.Annotations, patch.Labels}); diff != "" {
		t.Errorf("the annotations and labels (-want +got):\n%s", diff)
	}
}
