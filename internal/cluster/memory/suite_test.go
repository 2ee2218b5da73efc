package memory_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// controlPlane is the real one. The first test that needs it starts it, and installs Keeper.
var (
	controlPlane *testenv.Cluster
	startOnce    sync.Once
)

func TestMain(m *testing.M) {
	code := m.Run()
	if controlPlane != nil {
		if err := controlPlane.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// story is a sandbox on either server.
type story struct{ *sandbox.Sandbox }

// onBoth holds the server in memory and the real one to the same story. Both have Keeper installed, with no controller.
func onBoth(t *testing.T, tell func(story)) {
	t.Parallel()
	aloneOnBoth(t, tell)
}

// aloneOnBoth is onBoth for a story that runs beside no other.
func aloneOnBoth(t *testing.T, tell func(story)) {
	t.Run("memory", func(t *testing.T) { tell(inMemory(t)) })
	t.Run("real", func(t *testing.T) { tell(onRealServer(t)) })
}

func inMemory(t *testing.T) story { return story{sandbox.WithKeeper(t, object.Settings{})} }

func onRealServer(t *testing.T) story {
	if testing.Short() {
		t.Skip("starts a control plane; run without -short")
	}
	startOnce.Do(func() {
		started, err := testenv.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		controlPlane = started
		s := connect(t, object.Namespace)
		s.InstallKeeper(object.Settings{})
		s.eventually("the guard is enforced", func() bool { return s.Guarded("configmap/" + object.Canary.Name) })
	})
	if controlPlane == nil {
		t.Fatal("the control plane has failed to start")
	}
	name := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(t.Name(), "Test"), "/", "-"))
	return connect(t, name[max(0, len(name)-50):])
}

func connect(t *testing.T, namespace string) story {
	api, err := cluster.Dial(controlPlane.Config)
	if err != nil {
		t.Fatal(err)
	}
	return story{sandbox.On(t, api, strings.Trim(namespace, "-"))}
}

func (s story) eventually(what string, holds func() bool) {
	s.Helper()
	if wait.PollUntilContextTimeout(s.Context(), 10*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		s.Fatalf("it does not come true that %s", what)
	}
}

func (s story) awaitGone(objects ...string) {
	s.Helper()
	for _, obj := range objects {
		s.eventually(obj+" is gone", func() bool { return s.Metadata(obj) == nil })
	}
}

// fails asserts the API server's reason for an error.
func (s story) fails(what string, reason metav1.StatusReason, err error) {
	s.Helper()
	if err == nil || apierrors.ReasonForError(err) != reason {
		s.Errorf("%s gives %v, want %s", what, err, reason)
	}
}

func (s story) configMaps(names ...string) {
	for _, name := range names {
		s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {some: data}}")
	}
}

func errorOf[T any](_ T, err error) error { return err }
