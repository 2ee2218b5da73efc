package fleet

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// app is one bundle with a ConfigMap, a Secret and a claim. Change its fields, then push.
type app struct {
	*fleetrig.Fleet
	shape
	git fleetrig.Bundle
	// name is the bundle's short name, and prefix begins the names of its objects.
	name, prefix    string
	message         string
	noClaim, broken bool
	// extra has more documents, by file name. Raw YAML is installed in the order of those names.
	extra map[string]string
}

func newApp(f *fleetrig.Fleet, name string, s shape) *app {
	a := &app{Fleet: f, shape: s, name: name, prefix: name, message: "hello", extra: map[string]string{}}
	a.git.Options.CorrectDrift.Enabled = s.drift
	return a
}

func (a *app) release() string    { return a.FullName(a.name) }
func (a *app) claim() object.Ref  { return a.Claim(a.prefix + "-data") }
func (a *app) config() object.Ref { return a.Ref("ConfigMap", a.prefix+"-config") }
func (a *app) secret() object.Ref { return a.Ref("Secret", a.prefix+"-auth") }
func (a *app) home() object.Ref   { return world.ClusterRef("Namespace", a.NS) }

func (a *app) bundle() fleetrig.Bundle {
	a.Helper()
	b := a.git
	b.Files = map[string]string{}
	maps.Copy(b.Files, a.git.Files)
	if !a.raw {
		b.ChartDir = world.Chart("app")
		b.Values = world.Values{Fullname: a.prefix, Message: a.message, Broken: a.broken, Claim: world.ClaimValues{Enabled: new(!a.noClaim)}}
		if !a.noClaim {
			b.Values.Claim.Volume = a.Volume(a.claim().Name)
		}
		for name, text := range a.extra {
			b.Files["templates/"+name+".yaml"] = text
		}
		return b
	}
	b.Files["z-config.yaml"] = document(a.config(), "v1") + "data: {message: " + a.message + "}\n"
	b.Files["z-secret.yaml"] = document(a.secret(), "v1") + "data: {password: aG9yc2U=}\n"
	if !a.noClaim {
		b.Files["z-claim.yaml"] = a.ClaimYAML(a.claim().Name)
	}
	if a.broken {
		b.Files["z-service.yaml"] = document(a.Ref("Service", "broken"), "v1") + "spec: {ports: [{port: 99999}]}\n"
	}
	for name, text := range a.extra {
		b.Files[name+".yaml"] = text
	}
	return b
}

// push deploys the app as it is now, and waits until the agent has applied it.
func (a *app) push() {
	a.Helper()
	a.Deploy(a.name, a.bundle())
	a.Applied(a.name)
}

// remove deletes the bundle, and waits until the release is gone.
func (a *app) remove() {
	a.Helper()
	a.Delete(a.name)
	a.NoRecords(a.release())
}

// settledAt asserts that the bundle is Ready, is not Modified, and has had no other revision.
func (a *app) settledAt(want int) {
	a.Helper()
	if got := a.Settled(a.name); got != want {
		a.Fatalf("%s is at revision %d, want %d", a.release(), got, want)
	}
}

// rollBack causes drift, and waits until the agent has corrected it.
func (a *app) rollBack() {
	a.Helper()
	_, _, before := a.Status(a.name).Stored()
	a.On(a.config(), "delete").OK()
	a.AllowRollback(a.name)
	a.Eventually(func() error {
		if _, _, now := a.Status(a.name).Stored(); now <= before {
			return fmt.Errorf("%s is still at revision %d", a.release(), now)
		}
		return nil
	})
}

// keeps waits until the objects have Helm's keep, or have none, both live and in the record.
func (a *app) keeps(want bool, refs ...object.Ref) {
	a.Helper()
	a.Eventually(func() error {
		objects, err := fleetapi.Objects(a.Manifest(a.name))
		a.Check(err)
		stored := map[string]bool{}
		for _, u := range objects {
			stored[u.GetKind()+u.GetName()] = u.GetAnnotations()[object.PolicyKey] == object.PolicyKeep
		}
		for _, ref := range refs {
			inRecord, listed := stored[ref.Kind+ref.Name]
			if live := a.annotation(ref, object.PolicyKey) == object.PolicyKeep; !listed || live != want || inRecord != want {
				return fmt.Errorf("%s: keep is %t live and %t in the record (listed: %t), want %t", ref, live, inRecord, listed, want)
			}
		}
		return nil
	})
}

func (a *app) annotation(ref object.Ref, key string) string {
	a.Helper()
	return a.Get(ref).GetAnnotations()[key]
}

// awaitAnnotation waits until the object has the value, or has lost the key if that is empty.
func (a *app) awaitAnnotation(ref object.Ref, key, want string) {
	a.Helper()
	a.Eventually(func() error {
		if got := a.annotation(ref, key); got != want {
			return fmt.Errorf("%s has %s=%q, want %q", ref, key, got, want)
		}
		return nil
	})
}

// agentWrites counts the agent's requests of one verb for an object that were refused, or that were not.
func (a *app) agentWrites(verb string, ref object.Ref, refused bool) int {
	a.Helper()
	writes, err := a.World.Writes(fleetrig.AgentUser)
	a.Check(err)
	return len(slices.DeleteFunc(writes, func(w testenv.Write) bool {
		elsewhere := ref.Namespace != "" && w.Namespace != ref.Namespace
		return w.Verb != verb || w.Name != ref.Name || elsewhere || (w.Code >= http.StatusBadRequest) != refused
	}))
}

// addCRD puts a CRD into the bundle, with Helm's keep if it is to declare that.
func (a *app) addCRD(kind string, declaresKeep bool) object.Ref {
	text := world.CRD(a.Group(), kind)
	if declaresKeep {
		text = annotated(text, object.PolicyKey+": keep")
	}
	a.extra["a-"+strings.ToLower(kind)] = text
	return world.CRDRef(a.Group(), kind)
}

func document(ref object.Ref, apiVersion string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", apiVersion, ref.Kind, ref.Name)
}

func annotated(text, annotations string) string {
	return strings.Replace(text, "metadata:\n", "metadata:\n  annotations: {"+annotations+"}\n", 1)
}

func sample(name string) string { return filepath.Join(testenv.RepoRoot(), "config", "samples", name) }
