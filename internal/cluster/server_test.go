package cluster

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestOnlyWhatWaitingMendsIsAnOutage(t *testing.T) {
	answering := func(start func(http.Handler) *httptest.Server, code int) *httptest.Server {
		s := start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		t.Cleanup(s.Close)
		return s
	}
	for name, c := range map[string]struct {
		server *httptest.Server
		down   bool
		want   bool
	}{
		"Down":           {server: answering(httptest.NewServer, http.StatusOK), down: true, want: true},
		"Starting":       {server: answering(httptest.NewServer, http.StatusInternalServerError), want: true},
		"Ready":          {server: answering(httptest.NewServer, http.StatusOK)},
		"BadCredential":  {server: answering(httptest.NewServer, http.StatusUnauthorized)},
		"NoRights":       {server: answering(httptest.NewServer, http.StatusForbidden)},
		"BadCertificate": {server: answering(httptest.NewTLSServer, http.StatusOK)},
	} {
		if c.down {
			c.server.Close()
		}
		server, err := NewServer(&rest.Config{Host: c.server.URL})
		if err != nil {
			t.Fatal(err)
		}
		if err := server.Probe(t.Context()); IsOutage(err) != c.want {
			t.Errorf("%s: IsOutage(%v) is not %t", name, err, c.want)
		}
	}
}
