package envtest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func pack(s *world.Story, data []byte) []byte {
	var zipped bytes.Buffer
	w, err := gzip.NewWriterLevel(&zipped, gzip.BestCompression)
	s.Check(err)
	_, err = w.Write(data)
	s.Check(err)
	s.Check(w.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
}

// rewrite replaces the stored value of revision 1 of the release db. change gets its JSON.
func rewrite(s *world.Story, change func(data []byte) (stored []byte)) {
	s.Helper()
	var secret corev1.Secret
	s.Check(s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.NS, Name: "sh.helm.release.v1.db.v1"}, &secret))
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	s.Check(err)
	data, err := io.ReadAll(zipped)
	s.Check(err)
	secret.Data["release"] = change(data)
	s.Check(s.Client.Update(s.Context(), &secret))
}

// nearlyFull pads a record until it is a few bytes short of the limit.
func nearlyFull(s *world.Story, data []byte) []byte {
	noise := make([]byte, record.MaxStored)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	s.Check(err)
	padding := base64.StdEncoding.EncodeToString(noise)
	for n := record.MaxStored * 9 / 10; ; {
		stored := pack(s, fmt.Appendf(nil, `{"padding":%q,%s`, padding[:n], data[1:]))
		room := record.MaxStored - len(stored)
		if room >= 0 && room < 16 {
			return stored
		}
		n += (room - 4) * 9 / 10
	}
}

func TestABadRecordTroublesOnlyItsOwnRelease(t *testing.T) {
	for name, c := range map[string]struct {
		spoil           func(*world.Story, []byte) []byte
		reason, message string
	}{
		"Corrupt": {
			func(*world.Story, []byte) []byte { return []byte("correct-horse-battery") },
			"RecordUnreadable", "not the base64 of gzip",
		},
		"Inflates": {
			func(s *world.Story, _ []byte) []byte { return pack(s, bytes.Repeat([]byte(" "), record.MaxInflated+1)) },
			"RecordUnreadable", "inflates past the limit of 32 MiB",
		},
		"WouldNotFit": {nearlyFull, "RecordNotEditable", "would pass 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			withKeeper(t, func(h world.Helm) {
				claim := h.Claim("db-data")
				h.Deploy("db", world.Values{}).OK()
				h.Deploy("other", world.Values{}).OK()
				rewrite(h.Story, func(data []byte) []byte { return c.spoil(h.Story, data) })
				h.Mark(claim, h.Claim("other-data"))

				h.Contains(h.NotReady("db", c.reason), c.message, "sh.helm.release.v1.db.v1")
				h.On(claim, "delete").Fails("is kept")
				h.Sealed("other", h.Claim("other-data"))
				if strings.Contains(h.Controller.Log()+h.Kubectl("get", "retentions,events", "-o", "yaml").OK(), "correct-horse") {
					h.Error("a Secret's value has leaked")
				}
			})
		})
	}
}

func TestUninstallOfARecordTooFullToSeal(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}).OK()
		rewrite(h.Story, func(data []byte) []byte { return nearlyFull(h.Story, data) })
		h.Mark(claim)
		noted := h.Note(claim)
		if !h.Bare {
			h.NotReady("db", "RecordNotEditable")
		}
		refused(h.Story, h.Do("uninstall", "db"))
		h.Finished("db")
		noted.Survive()
	})
}

func TestAKindThatIsNoLongerServed(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim, database := h.Claim("db-data"), h.Ref("Database."+h.Group(), "main")
		values := world.Values{Extra: []string{"apiVersion: " + h.Group() + "/v1\nkind: Database\nmetadata: {name: main}"}}
		h.Serve(h.Group(), "Database")
		h.Deploy("db", values).OK()
		h.Deploy("other", world.Values{}).OK()
		h.Mark(claim)
		h.Sealed("db", claim)

		h.On(world.CRDRef(h.Group(), "Database"), "delete").OK()
		h.Contains(h.NotReady("db", "KindNotServed"), "Database."+h.Group())
		h.On(claim, "delete").Fails("is kept")
		h.Mark(h.Claim("other-data"))
		h.Sealed("other", h.Claim("other-data"))

		h.Serve(h.Group(), "Database")
		h.Deploy("db", values).OK()
		h.Mark(database)
		h.Sealed("db", claim, database)
	})
}

func TestAForgedRecordChangesNoObjectOfAnotherRelease(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim, secret, config := h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config")
		h.Deploy("db", world.Values{}).OK()
		h.Mark(claim)
		h.Sealed("db", claim)
		versions := func() (all string) {
			for _, ref := range []object.Ref{claim, secret, config, h.Ref("Secret", "sh.helm.release.v1.db.v1")} {
				all += h.Get(ref).GetResourceVersion() + " "
			}
			return all
		}
		before := versions()

		// The forgery asks for a keep of one object, and claims that another's mark was wiped.
		tenant := h.Beside("tenant")
		forged, err := json.Marshal(map[string]any{
			"name": "db", "namespace": h.NS, "version": 1, "info": map[string]string{"status": "deployed"},
			"manifest": `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: db-auth, annotations: {helm.sh/resource-policy: keep}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db-data}}`,
		})
		h.Check(err)
		h.Check(h.Client.Create(h.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant.NS, Name: "sh.helm.release.v1.db.v1",
				Labels: map[string]string{"owner": "helm", "name": "db", "version": "1", "status": "deployed"}},
			Type: "helm.sh/release.v1", Data: map[string][]byte{"release": pack(h.Story, forged)},
		}))
		h.Check(h.Client.Create(h.Context(), &v1alpha1.Retention{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant.NS, Name: "db"},
			Spec: v1alpha1.RetentionSpec{Kept: []v1alpha1.RememberedKeep{{
				ObjectReference: config, UID: h.Get(config).GetUID(), Marks: []v1alpha1.Mark{{Key: object.KeepKey, Value: "true"}},
			}}},
		}))
		tenant.NoRetention("db") // Keeper has been through it
		if after := versions(); after != before {
			h.Errorf("resource versions went from %s to %s", before, after)
		}
		h.Sealed("db", claim)
	})
}

func TestAnObjectThatCannotBePatchedIsStillSealed(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim, secret := h.Claim("db-data"), h.Ref("Secret", "db-auth")
	h.Deploy("db", world.Values{}).OK()
	h.Apply(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims]}]
  validations: [{expression: "!('keeper.dev/guard' in object.metadata.labels)"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, h.NS))
	h.Eventually(func() error {
		if h.On(claim, "label", "keeper.dev/guard=true", "--dry-run=server").Code == 0 {
			return fmt.Errorf("the policy %s is not in force", h.NS)
		}
		return nil
	})
	applyPolicy(h.Story, "claims", `{keep: [{kind: pvc}]}`)
	applyPolicy(h.Story, "jobs", `{keep: [{kind: job}]}`)
	h.Contains(awaitPolicy(h.Story, policyRef(h.Story, "claims"), policyState{Reason: "NotApplied"}), claim.String())
	awaitPolicy(h.Story, policyRef(h.Story, "jobs"), policyState{Reason: "NoMatch"})
	h.Mark(claim, secret)
	h.Contains(h.NotReady("db", "ObjectNotWritable"), claim.String())
	h.Retention("db", func(r *v1alpha1.Retention) error {
		if world.StatusOf(r, claim).State != v1alpha1.StatePending || world.StatusOf(r, secret).State != v1alpha1.StateSealed {
			return errors.New("want the claim Pending, as its tag is still due, and the Secret Sealed")
		}
		return nil
	})
	noted := h.Note(claim, secret)
	h.Do("uninstall", "db").OK()
	noted.Remain()
}
