// Package meddler stands between Keeper and a test cluster, to crash it and to spoil its requests.
package meddler

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Meddle answers a request of Keeper's, and may use the API server for that.
type Meddle func(r *http.Request, server http.RoundTripper) (*http.Response, error)

type transport struct {
	server http.RoundTripper
	meddle Meddle
	used   atomic.Bool
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.used.Store(true)
	return t.meddle(r, t.server)
}

// Proxy serves on loopback until the story ends, with Keeper's credential. It returns the flag that makes
// Keeper use it. It fails the test on a write to a record that could overwrite one of Helm's,
// and on a watch that would bring Secrets' data.
func Proxy(s *world.Story, meddle Meddle) (flag string) {
	s.Helper()
	kubeconfig, err := s.ServiceAccountKubeconfig(s.Context(), object.Namespace, "keeper")
	s.Check(err)
	return "--kubeconfig=" + Between(s, kubeconfig, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if err := errors.Join(checkRecordWrite(r), checkWatch(r)); err != nil {
			s.Error(err)
		}
		return meddle(r, server)
	})
}

// Between stands between any program and the cluster until the story ends. It returns
// the path of a kubeconfig that leads through it, with the credential of the given one.
func Between(s *world.Story, kubeconfig string, meddle Meddle) string {
	s.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	s.Check(err)
	server, err := rest.TransportFor(config)
	s.Check(err)
	target, err := url.Parse(config.Host)
	s.Check(err)
	through := &transport{server: server, meddle: meddle}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: through, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	})
	s.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
		if !through.used.Load() {
			s.Error("nothing has gone through the proxy")
		}
	})
	return s.File(fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: proxy,
clusters: [{name: proxy, cluster: {server: %q}}], contexts: [{name: proxy, context: {cluster: proxy}}]}`, proxy.URL))
}

// isWrite is true for a request that changes the cluster, events aside.
func isWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !strings.Contains(r.URL.Path, "/events")
}

// InNamespace is true for a request about the namespace, or about an object in it.
func InNamespace(r *http.Request, namespace string) bool {
	return strings.Contains(r.URL.Path+"/", "/namespaces/"+namespace+"/")
}

func checkWatch(r *http.Request) error {
	if r.URL.Query().Has("watch") && slices.Contains([]string{"secrets", "configmaps"}, path.Base(r.URL.Path)) &&
		!strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata") {
		return fmt.Errorf("the watch of %s is not for metadata only", r.URL.Path)
	}
	return nil
}

// checkRecordWrite demands that each write of a record name the version that it replaces.
func checkRecordWrite(r *http.Request) error {
	if !isWrite(r) || !strings.Contains(r.URL.Path, "/sh.helm.release.v1.") {
		return nil
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil //nolint:nilerr // Keeper was killed in the middle of the request
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var patch metav1.PartialObjectMetadata
	if r.Method == http.MethodPatch && json.Unmarshal(body, &patch) == nil && patch.ResourceVersion != "" {
		return nil
	}
	sent, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if options, ok := sent.(*metav1.DeleteOptions); ok && options.Preconditions != nil && options.Preconditions.ResourceVersion != nil {
		return nil
	}
	if obj, notOne := meta.Accessor(sent); notOne == nil && obj.GetResourceVersion() != "" {
		return nil
	}
	return errors.Join(fmt.Errorf("%s %s names no resource version", r.Method, r.URL.Path), err)
}
