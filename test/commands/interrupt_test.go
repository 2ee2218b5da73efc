package commands

import (
	"context"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/test/internal/world"
)

// adoptOneWrite runs an adoption that is interrupted right after its first write, and reports whether it made one.
func adoptOneWrite(s *world.Story, objects ...core.Ref) (wrote bool) {
	ctx, interrupt := context.WithCancel(s.Context())
	defer interrupt()
	config := rest.CopyConfig(s.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if err == nil && r.Method != http.MethodGet && response.StatusCode < http.StatusBadRequest {
				wrote = true
				interrupt()
			}
			return response, err
		})
	})
	connection, err := cluster.Connect(config)
	s.Check(err)
	session := &request.Session{Client: connection, Warn: func(string) {}}
	s.Check(session.Open(ctx))
	_, err = session.Adopt(ctx, request.Targets{Objects: objects}, request.Heir{Release: core.ReleaseKey{Namespace: s.NS, Name: "orders"}}, true)
	if !wrote {
		s.Check(err)
	}
	return wrote
}

func TestKeepsHoldAfterEachWriteOfAnAdoption(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	data, auth := h.Claim("db-data"), h.Ref("Secret", "db-auth")
	h.Apply(policy("{releases: [db], keep: [{kind: pvc}]}"))
	h.Do("install", "db", world.Chart("lookup")).OK()
	h.Sealed("db", data, auth)
	noted, writes := h.Note(data, auth), 0
	for adoptOneWrite(h.Story, auth, data) {
		if writes++; writes > 20 {
			t.Fatal("the adoption does not end")
		}
		for _, ref := range []core.Ref{data, auth} {
			if err := h.Client.Delete(t.Context(), h.Get(ref), client.DryRunAll); !apierrors.IsForbidden(err) {
				t.Fatalf("after write %d, deleting %s gives: %v", writes, ref, err)
			}
		}
	}
	t.Logf("interrupted %d times", writes)
	h.Do("uninstall", "db").OK()
	h.Holds("orders", v1alpha1.StateOrphaned, data, auth)
	h.NoRetention("db")
	noted.Remain()
}
