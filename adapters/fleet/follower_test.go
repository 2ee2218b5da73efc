package fleet

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// oneSecret is a cluster whose Secret has a kubeconfig for the server at that URL.
type oneSecret string

func (url oneSecret) Fetch(context.Context, object.Ref) (*unstructured.Unstructured, error) {
	kubeconfig := fmt.Appendf(nil, "{current-context: c, contexts: [{name: c, context: {cluster: c, namespace: one}}], clusters: [{name: c, cluster: {server: %q}}]}", url)
	return &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"kubeconfig": base64.StdEncoding.EncodeToString(kubeconfig)}}}, nil
}

func TestTheMirrorIsGivenUpWhenItCannotBeCurrent(t *testing.T) {
	const deployment = `{"apiVersion":"fleet.cattle.io/v1alpha1","kind":"BundleDeployment","metadata":{"name":"db"},"spec":%s}`
	for name, c := range map[string]struct {
		reason string
		// watch answers the request for a watch.
		watch func(http.ResponseWriter)
		// failures is how many lists fail after the first. The one after those ends the test.
		failures int32
		// works is true if the mirror has the BundleDeployment before it is given up.
		works bool
	}{
		"WatchEnds": {"The next list has to tell that the cluster is away.", func(http.ResponseWriter) {}, 1, true},
		"MayOnlyList": {"Without a watch, a list would be stale at once.",
			func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) }, 0, false},
		"Malformed": {"To pass over a change would leave the old requests in force.",
			func(w http.ResponseWriter) {
				fmt.Fprintf(w, `{"type":"MODIFIED","object":`+deployment+`}`, `{"options":1}`)
			}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var lists atomic.Int32
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				switch {
				case r.URL.Query().Has("watch"):
					c.watch(w)
				case lists.Add(1) == 1:
					fmt.Fprintf(w, `{"apiVersion":"fleet.cattle.io/v1alpha1","kind":"BundleDeploymentList","items":[`+deployment+`]}`, "{}")
				case lists.Load() <= 1+c.failures:
					w.WriteHeader(http.StatusServiceUnavailable)
				default:
					cancel()
					<-r.Context().Done()
				}
			}))
			defer server.Close()

			settings := object.Settings{Upstream: "keeper-system/upstream"}
			u, worked := newUpstream(access{secret: namedSecret(settings)}), false
			(&follower{upstream: u, from: oneSecret(server.URL), settings: func() object.Settings { return settings }, changed: func(...object.AppKey) {
				found, _ := u.find(ctx, "db", object.AppKey{})
				worked = worked || found != nil
			}}).run(ctx)
			if _, err := u.find(t.Context(), "db", object.AppKey{}); worked != c.works || !errors.Is(err, errUnreachable) {
				t.Errorf("%s\nthe mirror has worked: %t, want %t; in the end it says: %v", c.reason, worked, c.works, err)
			}
		})
	}
}
