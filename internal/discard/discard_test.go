package discard_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/discard"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const mark = "keeper.dev/keep=true"

// leave has a release leave its marked claim, the password that is kept for it, and what else its chart keeps.
func leave(s *sandbox.Sandbox, more ...string) {
	h := s.Install("db", append(more, sandbox.Claim(), sandbox.Password())...)
	s.Annotate("pvc/data", mark)
	s.Settle("db")
	s.Check(h.Uninstall())
	s.Settle("db")
}

// ask takes the words of a command line.
func ask(s *sandbox.Sandbox, words string) discard.Request {
	asked := discard.Request{Namespace: s.Namespace}
	for word := range strings.FieldsSeq(words) {
		if name, ok := strings.CutPrefix(word, "release/"); ok {
			asked.Releases = append(asked.Releases, s.Key(name))
		} else if word == "--orphaned" {
			asked.Orphaned = true
		} else {
			asked.Objects = append(asked.Objects, s.Ref(word))
		}
	}
	return asked
}

func prepare(s *sandbox.Sandbox, asked discard.Request, meddlers ...memory.Meddler) (*discard.Plan, error) {
	session := &request.Session{Client: s.Connect(meddlers...), Warn: func(string) {}}
	if err := session.Open(s.Context()); err != nil {
		return nil, err
	}
	return discard.Prepare(s.Context(), session, asked)
}

func run(s *sandbox.Sandbox, words string, meddlers ...memory.Meddler) error {
	plan, err := prepare(s, ask(s, words), meddlers...)
	if err != nil {
		return err
	}
	return plan.Run(s.Context())
}

func existing(s *sandbox.Sandbox, objects string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(objects), func(o string) bool { return s.Metadata(o) == nil }), " ")
}

func fails(s *sandbox.Sandbox, err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Fatalf("got %v, want an error with %q", err, want)
	}
}

func bind(s *sandbox.Sandbox, policy string) {
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {persistentVolumeReclaimPolicy: %s,
  claimRef: {namespace: shop, name: data, uid: %s}}, status: {phase: Bound}}`, policy, s.Metadata("pvc/data").UID))
	s.Patch("pvc/data", "kube-controller-manager", map[string]any{"spec": map[string]any{"volumeName": "disk"}})
}

const (
	pod       = "{apiVersion: v1, kind: Pod, metadata: {name: reader}, spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}"
	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: annex, " + sandbox.HelmKeep + "}}"
	locked    = "{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: volumes}, spec: {locked: true, namespaceSelector: {}, keep: [{kind: pvc}]}}"
)

func keptCRD() string {
	return strings.Replace(sandbox.DatabaseCRD, "name: databases.example.com", "name: databases.example.com, "+sandbox.HelmKeep, 1)
}

func TestWhatGoes(t *testing.T) {
	const all = "pvc/data secret/password configmap/config pv/disk namespace/annex crd/databases.example.com"
	for name, c := range map[string]struct {
		story       func(*sandbox.Sandbox)
		words, left string
	}{
		"ARelease":        {func(s *sandbox.Sandbox) { leave(s, sandbox.Config(sandbox.HelmKeep)) }, "release/db", ""},
		"Orphans":         {func(s *sandbox.Sandbox) { leave(s, sandbox.Config(sandbox.HelmKeep)) }, "--orphaned", ""},
		"OnlyWhatIsNamed": {func(s *sandbox.Sandbox) { leave(s) }, "pvc/data pvc/data", "secret/password"},
		"NotANamesake": {func(s *sandbox.Sandbox) {
			leave(s)
			s.In("other").Install("db", sandbox.Claim(sandbox.HelmKeep))
			s.Install("web", sandbox.Config(sandbox.HelmKeep))
		}, "release/db", "configmap/config"},
		"WhatWasUnkeptAlready": {func(s *sandbox.Sandbox) {
			leave(s)
			s.Annotate("pvc/data", "keeper.dev/keep=false")
			s.Settle("db")
		}, "release/db", ""},
		"WhatAPolicyKeeps": {func(s *sandbox.Sandbox) { s.Create(sandbox.Policy("keep: [{kind: pvc}]")); leave(s) }, "release/db", ""},
		"WhatAnUpgradeHasDropped": {func(s *sandbox.Sandbox) {
			s.Check(s.Install("db", sandbox.Claim(sandbox.HelmKeep), sandbox.Config()).Upgrade(sandbox.Config()))
		}, "pvc/data", "configmap/config"},
		"NoOrphanInUse":      {func(s *sandbox.Sandbox) { leave(s, sandbox.Config(sandbox.HelmKeep)); s.Create(pod) }, "--orphaned", "pvc/data secret/password"},
		"NoOrphanUnderALock": {func(s *sandbox.Sandbox) { s.Create(locked); leave(s, sandbox.Config(sandbox.HelmKeep)) }, "--orphaned", "pvc/data secret/password"},
		// No provisioner runs here, so only the command could delete the volume.
		"NoVolume":       {func(s *sandbox.Sandbox) { leave(s); bind(s, "Delete"); s.Settle("db") }, "release/db", "pv/disk"},
		"NoMarkedVolume": {func(s *sandbox.Sandbox) { leave(s); bind(s, "Delete"); s.Annotate("pv/disk", mark) }, "release/db pv/disk", "pv/disk"},
		"EmptyContainers": {func(s *sandbox.Sandbox) {
			leave(s, namespace, keptCRD(), sandbox.Config("namespace: annex", sandbox.HelmKeep))
		}, "release/db", ""},
		"NoContainerThatHoldsMore": {func(s *sandbox.Sandbox) {
			leave(s, namespace, keptCRD())
			s.In("annex").Create(sandbox.Database())
		}, "release/db", "namespace/annex crd/databases.example.com"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			c.story(s)
			s.Check(run(s, c.words))
			s.Equal("what is left", c.left, existing(s, all))
		})
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	ownedByConfig := func(s *sandbox.Sandbox) {
		leave(s, sandbox.Config(sandbox.HelmKeep))
		s.Create("{apiVersion: v1, kind: Secret, metadata: {name: owned}}")
		s.Own("configmap/config", "secret/owned")
	}
	for name, c := range map[string]struct {
		story       func(*sandbox.Sandbox)
		words, want string
		forbidden   string
	}{
		"ALiveRelease":    {story: func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim(sandbox.HelmKeep)) }, words: "release/db", want: "release shop/db still exists"},
		"ItsObject":       {story: func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim(sandbox.HelmKeep)) }, words: "pvc/data", want: "release shop/db lists it"},
		"ItsRecord":       {story: func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim()) }, words: "secret/sh.helm.release.v1.db.v1", want: "the record of release shop/db"},
		"AMountedClaim":   {story: func(s *sandbox.Sandbox) { leave(s); s.Create(pod) }, words: "release/db", want: "Pod shop/reader uses it"},
		"ALock":           {story: func(s *sandbox.Sandbox) { s.Create(locked); leave(s) }, words: "release/db", want: "is locked"},
		"ALockWithNoTag":  {story: func(s *sandbox.Sandbox) { leave(s); s.Create(locked) }, words: "release/db", want: "is locked"},
		"ThePasswordOnly": {words: "secret/password", want: "PersistentVolumeClaim shop/data needs it"},
		"AMarkedVolume":   {story: func(s *sandbox.Sandbox) { leave(s); bind(s, "Delete"); s.Annotate("pv/disk", mark) }, words: "release/db", want: "PersistentVolume disk"},
		"AVolumeAlone":    {story: func(s *sandbox.Sandbox) { leave(s); bind(s, "Delete") }, words: "pv/disk", want: "only with its claim"},
		"ARetainedVolume": {story: func(s *sandbox.Sandbox) { leave(s); bind(s, "Retain") }, words: "release/db pv/disk", want: "Retain"},
		"ANamespace": {story: func(s *sandbox.Sandbox) { leave(s); s.Create(sandbox.Config()) },
			words: "release/db namespace/shop", want: "it still holds ConfigMap shop/config"},
		"WhatHasAnOwner": {story: ownedByConfig, words: "secret/owned", want: "ConfigMap shop/config owns it"},
		"AnOwnerOfWhatIsLive": {story: func(s *sandbox.Sandbox) {
			s.Install("web", sandbox.Password())
			s.Create(sandbox.Config())
			s.Own("configmap/config", "secret/password")
		}, words: "configmap/config", want: "which release shop/web lists"},
		"ARetention": {words: "retention/db", want: "remembers an app's keeps"},
		"AReleaseWithNoRecordThatRuns": {story: func(s *sandbox.Sandbox) {
			s.Install("db", sandbox.Server)
			s.Create("{apiVersion: v1, kind: Pod, metadata: {name: server}}")
			s.Own("deployment/server", "pod/server")
			s.Check(s.Delete("secret/sh.helm.release.v1.db.v1"))
		}, words: "release/db", want: "may still be running"},
		"KeeperItself":       {words: "namespace/keeper-system", want: "part of Keeper"},
		"ATypoAmongNames":    {words: "pvc/data secret/pasword", want: "did you mean password?"},
		"AnotherRelease":     {words: "release/bd", want: "have left something: release shop/db"},
		"NoRightToDeleteOne": {words: "release/db", forbidden: "dry run secrets", want: "Secret shop/password cannot be deleted"},
		"UnseenPods":         {words: "--orphaned", forbidden: "list pods", want: "could not be read"},
		"UnseenDependents":   {story: ownedByConfig, words: "release/db", forbidden: "list services", want: "more than can be shown"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			if c.story == nil {
				leave(s)
			} else {
				c.story(s)
			}
			meddlers := []memory.Meddler{func(_ context.Context, r memory.Request, send func() error) error {
				if r.Writes() {
					t.Errorf("the command has sent: %s", r)
				}
				return send()
			}}
			if c.forbidden != "" {
				meddlers = append(meddlers, sandbox.Forbid(c.forbidden))
			}
			fails(s, run(s, c.words, meddlers...), c.want)
		})
	}
}

func TestWhatTwoLeftoversOwnTogetherIsShown(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	leave(s, sandbox.Config(sandbox.HelmKeep))
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: shared, ownerReferences: [
  {apiVersion: v1, kind: ConfigMap, name: config, uid: %s}, {apiVersion: v1, kind: Secret, name: password, uid: %s}]}}`,
		s.Metadata("configmap/config").UID, s.Metadata("secret/password").UID))
	plan, err := prepare(s, ask(s, "release/db"))
	s.Check(err)
	if text := plan.Text(terminal.Screen{}); !strings.Contains(text, "deleted  └─ Secret shared: owned") || strings.Contains(text, "stays") {
		t.Errorf("the preview:\n%s", text)
	}
}

func TestAClaimThatOnlyItsNameTiesToTheAppStaysWithAWarning(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	leave(s)
	s.Create(strings.Replace(sandbox.Claim("labels: {app: db}"), "name: data", "name: data-db-0", 1))
	var warnings string
	plan, err := discard.Prepare(t.Context(), &request.Session{Client: s.Connect(), Warn: func(text string) { warnings += text }}, ask(s, "release/db"))
	s.Check(err)
	if plan.Deletions() != 2 || !strings.Contains(warnings, "shop/data-db-0 stays") {
		t.Errorf("%+v, with the warnings %q", plan.Outcomes(), warnings)
	}
}

func TestWhatAFinalizerHoldsIsNotSaidToBeDeleted(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	leave(s, sandbox.Config(sandbox.HelmKeep, "finalizers: [example.com/hold]"))
	ctx, timeOut := context.WithCancel(t.Context())
	defer timeOut()
	looks := -1
	plan, err := prepare(s, ask(s, "release/db"), func(_ context.Context, r memory.Request, send func() error) error {
		if r.Verb == memory.VerbDelete && r.Name == "config" || looks >= 0 && r.String() == "get configmaps shop/config" {
			if looks++; looks == 2 {
				timeOut()
			}
		}
		return send()
	})
	s.Check(err)
	fails(s, plan.Run(ctx), "waits for example.com/hold")
	for _, o := range plan.Outcomes() {
		s.Equal(o.Name+" is deleted", o.Name != "config", o.Deleted)
	}
}

func TestWhatCouldNotBeShownIsNotCollected(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	leave(s)
	s.Create("{apiVersion: v1, kind: Service, metadata: {name: unseen}}")
	s.Own("pvc/data", "service/unseen")
	s.Check(run(s, "release/db", sandbox.Forbid("list services")))
	s.Equal("what is left", "service/unseen", existing(s, "pvc/data service/unseen"))
}

func TestAChangeDuringTheQuestionStopsIt(t *testing.T) {
	replace := func(s *sandbox.Sandbox) {
		s.Check(s.Delete("configmap/config"))
		s.Create(sandbox.Config("annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: shop}"))
	}
	for want, change := range map[string]func(*sandbox.Sandbox){"uses it": func(s *sandbox.Sandbox) { s.Create(pod) }, "out of date": replace} {
		s := sandbox.WithKeeper(t, object.Settings{})
		leave(s, sandbox.Config(sandbox.HelmKeep))
		plan, err := prepare(s, ask(s, "release/db"))
		s.Check(err)
		s.Check(plan.Recheck(t.Context()))
		change(s)
		fails(s, plan.Recheck(t.Context()), want)
	}
}

func TestANamesakeMadeAtTheLastMomentStays(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	leave(s)
	err := run(s, "pvc/data", func(_ context.Context, r memory.Request, send func() error) error {
		if r.String() == "delete persistentvolumeclaims shop/data" {
			s.Check(s.Delete("pvc/data"))
			s.Create(sandbox.Claim())
		}
		return send()
	})
	fails(s, err, "no longer the object that was shown")
	s.Equal("Keeper's keys on the namesake", []string{}, s.Traces("pvc/data"))
}

func TestARefusalThatTheGuardHidLeavesTheClaimKept(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	leave(s)
	fails(s, run(s, "release/db", func(_ context.Context, r memory.Request, send func() error) error {
		if err := send(); err != nil || r.String() != "dry run secrets shop/password" {
			return err
		}
		return errors.New("a webhook says no")
	}), "a webhook says no")
	s.Settle("db")
	s.Equal("guarded", []bool{true, true}, []bool{s.Guarded("pvc/data"), s.Guarded("secret/password")})
}

// Without its tag, nothing but the command's note ties a StatefulSet's claim to its release.
func TestItCanBeKilledAfterEachWrite(t *testing.T) {
	const (
		set = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}}, volumeClaimTemplates: [{metadata: {name: data}}]}}`
		all = "pvc/data-db-0 configmap/config"
	)
	for _, words := range []string{"release/db", "--orphaned", all} {
		for allowed, killed := 1, true; killed; allowed++ {
			s := sandbox.WithKeeper(t, object.Settings{})
			h := s.Install("db", set, sandbox.Config(sandbox.HelmKeep))
			s.Create(strings.Replace(sandbox.Claim("labels: {app: db}"), "name: data", "name: data-db-0", 1))
			s.Annotate("pvc/data-db-0", mark)
			s.Settle("db")
			s.Check(h.Uninstall())
			s.Settle("db")

			ctx, kill := context.WithCancel(t.Context())
			writes := 0
			plan, err := prepare(s, ask(s, words), func(_ context.Context, r memory.Request, send func() error) error {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				err := send()
				if r.Writes() {
					if writes++; writes == allowed {
						kill()
					}
				}
				return err
			})
			s.Check(err)
			err = plan.Run(ctx)
			if killed = ctx.Err() != nil; killed && existing(s, all) != "" {
				s.Settle("db")
				err = run(s, words)
			}
			kill()
			if left := existing(s, all); left != "" {
				t.Fatalf("%s, killed after write %d and run again, has left %s: %v", words, allowed, left, err)
			}
		}
	}
}
