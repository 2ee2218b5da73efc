//go:build pulumi

package pulumi

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestDestroyRetainsAClaimAndItsSecrets(t *testing.T) {
	withFilter(t, func(s stack) {
		s.up(world.Values{}, s.filter("--kind=pvc")...).OK()
		s.destroyKeeps([]object.Ref{s.claim(), s.secret()}, s.config())
	})
}

func TestDestroyRetainsEverythingByDefault(t *testing.T) {
	withFilter(t, func(s stack) {
		scratch := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: scratch\n  annotations: {keeper.dev/keep: 'false'}\n"
		s.up(world.Values{Extra: []string{scratch}}, s.filter()...).OK()
		s.destroyKeeps([]object.Ref{s.claim(), s.secret(), s.config()}, s.Ref("ConfigMap", "scratch"))
	})
}

func TestDestroyRetainsAnItemOfAListWithItsNamespace(t *testing.T) {
	withFilter(t, func(s stack) {
		own := s.NS + "-own"
		inside := func(kind string) object.Ref { return object.NewRef(schema.GroupKind{Kind: kind}, own, "inside") }
		s.up(world.Values{Extra: []string{
			"apiVersion: v1\nkind: Namespace\nmetadata: {name: " + own + "}\n",
			"apiVersion: v1\nkind: List\nitems:\n" +
				"- {apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: " + own + "}}\n" +
				"- {apiVersion: v1, kind: Secret, metadata: {name: inside, namespace: " + own + "}}\n",
		}}, s.filter("--kind=secret", "--namespace="+s.NS)...).OK()
		s.destroyKeeps([]object.Ref{inside("Secret"), world.ClusterRef("Namespace", own), s.secret()}, inside("ConfigMap"), s.claim(), s.config())
	})
}

func TestTheLastUpDecides(t *testing.T) {
	withFilter(t, func(s stack) {
		before := s
		before.control = !s.control
		s.up(world.Values{}, before.filter("--kind=pvc")...).OK()
		claim := s.Note(s.claim())
		s.up(world.Values{}, s.filter("--kind=pvc")...).OK()
		claim.Remain()
		s.destroyKeeps([]object.Ref{s.claim(), s.secret()}, s.config())
	})
}

func TestAnUpThatDropsAKeptObjectLeavesIt(t *testing.T) {
	withFilter(t, func(s stack) {
		s.up(world.Values{}, s.filter("--kind=pvc")...).OK()
		claim := s.Note(s.claim())
		s.up(world.NoClaim(), s.filter("--kind=pvc")...).OK()
		claim.RemainUnless(s.control)
	})
}

func TestAnUpAfterADestroyTakesTheObjectBack(t *testing.T) {
	withFilter(t, func(s stack) {
		s.up(world.Values{}, s.filter("--kind=pvc")...).OK()
		claim := s.Note(s.claim())
		s.destroy().OK()
		s.up(world.Values{}, s.filter("--kind=pvc")...).OK()
		claim.RemainUnless(s.control)
	})
}

// The provider replaces a ConfigMap whose data changes, and then runs into the old one that it has retained.
func TestChangingTheDataOfAKeptObject(t *testing.T) {
	t.Parallel()
	for setting, failFirst := range map[string]bool{"PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE": false, "PULUMI_K8S_ENABLE_PATCH_FORCE": true} {
		t.Run(setting, func(t *testing.T) {
			s := newStack(worlds.Bare.Story(t), false)
			s.up(world.Values{Message: "old"}, postRender()...).OK()
			config := s.Note(s.config())
			if failFirst {
				s.up(world.Values{Message: "new"}, postRender()...).Fails("field conflict")
			}
			s.env = append(s.env, setting+"=true")
			s.up(world.Values{Message: "new"}, postRender()...).OK()
			config.Remain()
			if message, _, _ := unstructured.NestedString(s.Get(s.config()).Object, "data", "message"); message != "new" {
				s.Errorf("the message is %q", message)
			}
		})
	}
}

func TestAnErrorOfTheFilterIsShownAndInstallsNothing(t *testing.T) {
	t.Parallel()
	s := newStack(worlds.Bare.Story(t), false)
	s.up(world.Values{}, postRender("--kind=secert")...).Fails("did you mean Secret?")
	if s.Find(s.claim()) != nil {
		t.Error("something was installed")
	}
}
