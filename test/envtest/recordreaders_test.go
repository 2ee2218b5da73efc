package envtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// These stories run other programs that read Helm's records.

// upstream returns the path of a program in UPSTREAM_BIN, or skips the test.
func upstream(t *testing.T, name string) string {
	t.Helper()
	folder := os.Getenv("UPSTREAM_BIN")
	path, err := exec.LookPath(filepath.Join(folder, name))
	if folder == "" || err != nil {
		fmt.Printf("skipped %s: UPSTREAM_BIN has no %s\n", t.Name(), name)
		t.SkipNow()
	}
	return path
}

func TestNelm(t *testing.T) {
	program := upstream(t, "nelm")
	t.Parallel()
	for name, native := range map[string]bool{"native uninstall": true, "default uninstall": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worlds.Both(t, func(s *world.Story) {
				nelm := func(args ...string) world.Ran {
					env := []string{fmt.Sprint("NELM_FEAT_NATIVE_RELEASE_UNINSTALL=", native), "NELM_NO_FINAL_TRACKING=true"}
					return s.Exec(env, program, append(append([]string{"release"}, args...), "-n", s.NS, "-r", "db")...)
				}
				// nelm would wait for a claim to be bound.
				install := func(message string) {
					nelm("install", world.Chart("app"), "--set", "claim.enabled=false,message="+message).OK()
				}
				auth := s.Ref("Secret", "db-auth")
				s.Helm(3).Deploy("db", world.NoClaim()).OK()
				s.On(auth, "annotate", object.KeepKey+"=true").OK()
				s.Sealed("db", auth)
				noted := s.Note(auth)

				install("nelm")
				s.Holds("db", v1alpha1.StateGuarded, auth)
				if install("nelm"); s.Revision("db") != 2 {
					s.Errorf("an install that changes nothing has made revision %d", s.Revision("db"))
				}
				for _, revision := range []string{"1", "2"} {
					nelm("rollback", revision).OK()
					s.Contains(s.On(auth, "get", "-o", "jsonpath={.data}").OK(), "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5")
					s.Holds("db", v1alpha1.StateGuarded, auth)
				}

				if ran := nelm("uninstall"); native {
					ran.OK()
					s.NoRecords("db")
				} else {
					refused(s, ran)
					s.Helm(3).Finished("db")
				}
				s.Gone(s.Ref("ConfigMap", "db-config"))
				noted.Survive()
				if install("again"); !s.Bare {
					noted.Remain()
				}
			})
		})
	}
}

func TestMapkubeapisFindsAKeptObject(t *testing.T) {
	program := upstream(t, "mapkubeapis")
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, widget, claim := s.Helm(3), s.Ref("Widget."+s.Group(), "db"), s.Claim("db-data")
		in := func(version string) string { return "apiVersion: " + s.Group() + "/" + version + "\nkind: Widget\n" }
		values := func(version string) world.Values {
			return world.Values{Extra: []string{in(version) + "metadata: {name: db}"}}
		}
		s.Serve(s.Group(), "Widget")
		h.Deploy("db", values("v1")).OK()
		s.Mark(widget, claim)
		s.Sealed("db", widget, claim)
		noted, uid := s.Note(claim), s.Get(widget).GetUID()

		next := `{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}`
		s.Apply(strings.NewReplacer("served: true", "served: false", "storage: true", "storage: false").Replace(world.CRD(s.Group(), "Widget")) + "    - " + next)
		if !s.Bare {
			s.NotReady("db", "KindNotServed")
		}
		s.Eventually(func() error {
			if !strings.Contains(manifest(h, 1), in("v1")) {
				return fmt.Errorf("%s is still sealed", widget)
			}
			return nil
		})
		mappings := fmt.Sprintf("mappings: [{deprecatedAPI: %q, newAPI: %q, removedInVersion: v1.16}]", in("v1"), in("v2"))
		s.Exec(nil, program, "db", "--namespace", s.NS, "--mapfile", s.File(mappings)).OK()

		h.Deploy("db", values("v2")).OK()
		s.Sealed("db", widget, claim)
		h.Do("uninstall", "db").OK()
		noted.Survive()
		// The story's client knows only the old version.
		left := s.Kubectl("get", "--raw", "/apis/"+s.Group()+"/v2/namespaces/"+s.NS+"/widgets").OK()
		if strings.Contains(left, string(uid)) == s.Bare {
			s.Errorf("the uninstall has left: %s", left)
		}
	})
}
