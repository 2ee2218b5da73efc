package commands

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/test/internal/world"
)

// oneWrite runs a command that is cut off right after its first write, as by SIGKILL, and reports whether it made one.
func oneWrite(s *world.Story, command func(context.Context, *request.Session) ([]request.Outcome, error)) bool {
	ctx, interrupt := context.WithCancel(s.Context())
	defer interrupt()
	var wrote atomic.Bool
	config := rest.CopyConfig(s.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if wrote.Load() {
				return nil, errors.New("the command has been killed")
			}
			response, err := next.RoundTrip(r)
			if err == nil && r.Method != http.MethodGet && response.StatusCode < http.StatusBadRequest {
				wrote.Store(true)
				interrupt()
			}
			return response, err
		})
	})
	connection, err := cluster.Connect(config, adapters.All())
	s.Check(err)
	session := &request.Session{Client: connection, Warn: func(string) {}}
	s.Check(session.Open(ctx))
	if _, err = command(ctx, session); !wrote.Load() {
		s.Check(err)
	}
	return wrote.Load()
}

func TestKeepsHoldAfterEachWriteOfAnAdoption(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	data, auth := h.Claim("db-data"), h.Ref("Secret", "db-auth")
	h.Apply(policy("{releases: [db], keep: [{kind: pvc}]}"))
	h.Do("install", "db", world.Chart("lookup")).OK()
	h.Sealed("db", data, auth)
	noted, writes := h.Note(data, auth), 0
	adopt := func(ctx context.Context, session *request.Session) ([]request.Outcome, error) {
		return session.Adopt(ctx, request.Targets{Objects: []object.Ref{auth, data}}, request.NewOwner{Release: object.AppKey{Namespace: h.NS, Name: "orders"}}, true)
	}
	for oneWrite(h.Story, adopt) {
		if writes++; writes > 20 {
			t.Fatal("the adoption does not end")
		}
		for _, ref := range []object.Ref{data, auth} {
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

// It stops the shared controller, so that each write is the command's, and runs beside no other test.
func TestAnInterruptedUnkeepLeavesNoExemption(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	claims := []object.Ref{h.Claim("db-data"), h.Claim("cache")}
	h.Apply(policy("{keep: [{kind: pvc}]}"))
	h.Deploy("db", world.Values{Extra: extra(claim("name: cache")).Extra}).OK()
	h.Sealed("db", claims...)
	h.Keeper("keep", "release/db", "--kind", "cm").OK()
	h.Kubectl("delete", "keeppolicy/data").OK()
	h.Notice("db", "KeepStale")
	h.StopKeeper()

	unkeep := func(ctx context.Context, session *request.Session) ([]request.Outcome, error) {
		return session.Unkeep(ctx, request.Targets{Namespace: h.NS}, false)
	}
	writes := 0
	for oneWrite(h.Story, unkeep) {
		if writes++; writes > 40 {
			t.Fatal("the command does not end")
		}
		for _, ref := range claims {
			if o := adapters.All().Digest(ref.GroupKind(), h.Get(ref)); o.SaysNo() {
				t.Fatalf("after write %d, %s is exempt: %v", writes, ref, o.Annotations)
			}
		}
	}
	t.Logf("interrupted %d times", writes)
	freed(h.Story, append(claims, h.Ref("ConfigMap", "db-config"), h.Ref("Secret", "db-auth"), world.ClusterRef("Namespace", h.NS))...)
	h.NoRetention("db")
}
