package fanout_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/fanout"
)

// withPlugin runs a script, whose $0 is a file of the test's.
func withPlugin(host, script, file string) *rest.Config {
	return &rest.Config{Host: host, ExecProvider: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{"-c", script, file}, Env: []api.ExecEnvVar{{Name: "WORD", Value: "sesame"}},
	}}
}

// serve answers discovery with no kinds, if the handler lets it.
func serve(t *testing.T, admit func(*http.Request) bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); !admit(r) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "{}")
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheContextsOfOneUserLogInOnce(t *testing.T) {
	host := serve(t, func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer sesame" })
	calls, plugins := filepath.Join(t.TempDir(), "calls"), &fanout.Plugins{Stderr: io.Discard}
	for range 2 {
		config := withPlugin(host, `echo "$KUBERNETES_EXEC_INFO" >> "$0"; echo "{\"status\": {\"token\": \"$WORD\"}}"`, calls)
		if _, err := fanout.Connect(t.Context(), config, adapters.All(), plugins); err != nil {
			t.Fatal(err)
		}
	}
	if text, _ := os.ReadFile(calls); strings.Count(string(text), `"interactive":false`) != 1 {
		t.Errorf("the plugin was called with:\n%s", text)
	}
}

func TestAPluginThatFailsIsNamedAndNotQuoted(t *testing.T) {
	host := serve(t, func(*http.Request) bool { return true })
	for script, want := range map[string]string{"echo $WORD; exit 3": "has failed: exit status 3", "echo $WORD": "has printed no credential"} {
		_, err := fanout.Connect(t.Context(), withPlugin(host, script, ""), adapters.All(), &fanout.Plugins{Stderr: io.Discard})
		if want = "its credential plugin sh " + want; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAPluginThatHangsIsEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	file, pid := filepath.Join(t.TempDir(), "pid"), make(chan int, 1)
	go func() {
		defer cancel()
		_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
			text, _ := os.ReadFile(file)
			id, err := strconv.Atoi(strings.TrimSpace(string(text)))
			if err == nil {
				pid <- id
			}
			return err == nil, nil
		})
	}()
	config := withPlugin(serve(t, func(*http.Request) bool { return true }), `echo $$ > "$0"; exec sleep 600`, file)
	if _, err := fanout.Connect(ctx, config, adapters.All(), &fanout.Plugins{Stderr: io.Discard}); err == nil || !strings.Contains(err.Error(), "has not answered") {
		t.Fatalf("got %v", err)
	}
	if process, err := os.FindProcess(<-pid); err == nil && process.Signal(syscall.Signal(0)) == nil {
		t.Error("the plugin still runs")
	}
}

func TestADiscoveryThatHangsIsEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	host := serve(t, func(r *http.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	if _, err := fanout.Connect(ctx, &rest.Config{Host: host}, adapters.All(), &fanout.Plugins{}); err == nil || !strings.Contains(err.Error(), "canceled") {
		t.Fatalf("got %v", err)
	}
}
