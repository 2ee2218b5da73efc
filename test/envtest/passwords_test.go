package envtest

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// withKey returns values with which the chart renders the Secret db-key. An empty value is drawn at random.
func withKey(value string) world.Values {
	if value == "" {
		value = "{{ randAlphaNum 24 }}"
	}
	return world.Values{Extra: []string{"apiVersion: v1\nkind: Secret\nmetadata: {name: db-key}\nstringData: {disk.key: x" + value + "}"}}
}

func storedKey(s *world.Story) string {
	s.Helper()
	encoded, _, err := unstructured.NestedString(s.Get(s.Ref("Secret", "db-key")).Object, "data", "disk.key")
	s.Check(err)
	value, err := base64.StdEncoding.DecodeString(encoded)
	s.Check(err)
	return strings.TrimPrefix(string(value), "x")
}

// offered finds a kubectl command in a refusal. Helm may have put the refusal in quotes.
func offered(s *world.Story, refusal, pattern string) string {
	s.Helper()
	command := regexp.MustCompile(pattern).FindString(strings.ReplaceAll(refusal, `\"`, `"`))
	if command == "" {
		s.Fatalf("the refusal offers no %s:\n%s", pattern, refusal)
	}
	return command
}

func TestAReinstallDoesNotOverwriteThePasswordOfAKeptClaim(t *testing.T) {
	world.AlwaysRepeat(t) // each Helm takes another way out
	withControl(t, func(h world.Helm) {
		key := h.Ref("Secret", "db-key")
		h.Deploy("db", withKey("")).OK()
		h.Mark(h.Claim("db-data"))
		first := storedKey(h.Story)
		h.Sealed("db", key)
		h.Do("uninstall", "db").OK()
		h.Holds("db", v1alpha1.StateOrphaned, key)

		again := h.Deploy("db", withKey(""))
		if same := storedKey(h.Story) == first; same == h.Bare {
			h.Fatalf("the Secret has its old value: %t", same)
		}
		if h.Bare {
			return
		}
		again.Fails("would lose the value of its key disk.key")
		if strings.Contains(again.Stderr+h.Controller.Log(), first) {
			h.Fatal("the old value is shown")
		}
		if h.Major == 3 {
			reused := h.Shell(offered(h.Story, again.Stderr, `kubectl get secret/db-key .*?}}'`)).OK()
			h.Deploy("db", withKey(strings.TrimPrefix(reused, "x"))).OK()
		} else {
			h.Shell(offered(h.Story, again.Stderr, `kubectl annotate .*?frozen=false`)).OK()
			h.Deploy("db", withKey("")).OK()
		}
		h.Sealed("db", key)

		h.Deploy("db", withKey("rotated")).OK()
		h.Sealed("db", key)
		notice := h.Notice("db", "SecretChanged")
		// Revision 1 is the refused one, whose value the Secret never had.
		h.Contains(notice, "Revision 3", key.String(), "disk.key", "--revision 2")
		if storedKey(h.Story) != "rotated" || strings.Contains(notice, "rotated") {
			h.Fatalf("the rotation has failed, or is shown: %s", notice)
		}
	})
}

func TestASecretThatAnUpgradeReplacesIsFreed(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(3)
	version := func(name string) world.Values {
		return world.Values{Extra: []string{bareObject(h.Ref("Secret", name)), deploymentWith("db",
			"containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: "+name+"}}]}], volumes: [{name: a, persistentVolumeClaim: {claimName: db-data}}]")}}
	}
	first, second := h.Ref("Secret", "db-v1"), h.Ref("Secret", "db-v2")
	h.Deploy("db", version(first.Name)).OK()
	h.Mark(h.Claim("db-data"))
	h.Sealed("db", first)

	// A pod that mounts no claim may read it just as well.
	both := version(second.Name)
	both.Extra = append(both.Extra, deploymentWith("web", "containers: [{name: web, image: web.invalid/web, envFrom: [{secretRef: {name: db-v1}}]}]"))
	h.Deploy("db", both).OK()
	h.Holds("db", v1alpha1.StateOrphaned, first)

	h.Deploy("db", version(second.Name)).OK()
	h.Sealed("db", second)
	h.Untouched(first)
	h.Contains(h.Event(h.Ref("Retention.keeper.dev", "db"), "TakenBack"), first.String(), "next upgrade or uninstall deletes it")
	h.Do("rollback", "db", "1").OK()
	h.Sealed("db", first)
	h.Untouched(second)

	// The claim's own Secret stays when the app goes with it.
	h.Deploy("db", world.NoClaim()).OK()
	h.Holds("db", v1alpha1.StateOrphaned, h.Claim("db-data"), first)
}

func TestAChartsKeepOnAClaimBringsItsDependencies(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, claim, password, namespace := s.Helm(3), s.Claim("db-data"), s.Ref("Secret", "db-auth"), world.ClusterRef("Namespace", s.NS)
		volume, document := volumeFor(claim, "Retain")
		s.Apply(document)
		h.Deploy("db", world.Annotated(object.PolicyKey, object.PolicyKeep)).OK()
		awaitBinding(s, claim)
		noted := s.Note(claim, password)
		shownAsHolding(s, "db", claim, password, namespace, volume)
		s.Sealed("db", password)
		h.Do("uninstall", "db").OK()
		deletionRefused(s, namespace)
		noted.Survive()
		if s.Bare {
			return
		}
		// The chart's keep speaks to Helm alone, and nothing stays for a claim that has gone.
		s.On(claim, "delete").OK()
		s.Untouched(password, namespace, volume)
		s.NoRetention("db")
	})
}

func TestAPasswordOutlastsTheRetentionThatTiedItToAChartsKeep(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim, password := h.Claim("data-db-0"), h.Ref("Secret", "db-auth")
	h.Deploy("db", only(strings.Replace(database("db", password.Name, "Retain"), "{name: data}", "{name: data, annotations: {helm.sh/resource-policy: keep}}", 1))).OK()
	shownAsHolding(h.Story, "db", claim, password)
	h.Sealed("db", password)
	h.Do("uninstall", "db").OK()
	h.Holds("db", v1alpha1.StateOrphaned, password)

	h.Kubectl("delete", "retention", "db").OK()
	shownAsHolding(h.Story, "db", claim, password)
	deletionRefused(h.Story, password)
}

func TestAnAppThatLeavesTheClaimThatItsChartKeepsIsNotReady(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	values := world.Annotated(object.PolicyKey, object.PolicyKeep)
	h.Deploy("db", values).OK()
	h.Sealed("db", h.Ref("Secret", "db-auth"))
	values.Fullname = "renamed"
	h.Deploy("db", values).OK()
	h.Contains(h.NotReady("db", "ClaimNotMounted"), "db-data", "renamed-data")
}
