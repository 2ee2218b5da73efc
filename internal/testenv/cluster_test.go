package testenv_test

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"keeper.dev/keeper/internal/testenv"
)

func TestCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane; run without -short")
	}
	ctx := t.Context()
	cluster, err := testenv.Start(ctx)
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	admin := connect(t, cluster.Kubeconfig)

	t.Run("DependentsGoWithTheirOwner", func(t *testing.T) {
		owner, dependent := configMap("default", "owner"), configMap("default", "dependent")
		must(t, admin.Create(ctx, owner))
		must(t, controllerutil.SetOwnerReference(owner, dependent, admin.Scheme()))
		must(t, admin.Create(ctx, dependent))
		must(t, admin.Delete(ctx, owner))
		awaitGone(t, admin, dependent)
	})

	t.Run("ContentsGoWithTheirNamespace", func(t *testing.T) {
		namespace, content := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "doomed"}}, configMap("doomed", "content")
		must(t, admin.Create(ctx, namespace))
		must(t, admin.Create(ctx, content))
		must(t, admin.Delete(ctx, namespace))
		awaitGone(t, admin, content)
		awaitGone(t, admin, namespace)
	})

	t.Run("ServiceAccountWithoutRoleIsRefused", func(t *testing.T) {
		must(t, admin.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "nobody"}}))
		kubeconfig, err := cluster.ServiceAccountKubeconfig(ctx, "default", "nobody")
		must(t, err)
		if err := connect(t, kubeconfig).Delete(ctx, configMap("default", "any")); !apierrors.IsForbidden(err) {
			t.Fatalf("Delete() = %v, want Forbidden", err)
		}
		checkLastWrites(t, cluster, "system:serviceaccount:default:nobody",
			testenv.Write{Verb: "delete", Resource: "configmaps", Namespace: "default", Name: "any", Code: http.StatusForbidden})
	})

	t.Run("WritesAreSeenAndReadsAreNot", func(t *testing.T) {
		must(t, admin.Create(ctx, configMap("default", "seen"), client.DryRunAll))
		must(t, admin.List(ctx, &corev1.ConfigMapList{}))
		must(t, admin.Create(ctx, configMap("default", "seen")))
		checkLastWrites(t, cluster, "admin",
			testenv.Write{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "seen", Code: http.StatusCreated, DryRun: true},
			testenv.Write{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "seen", Code: http.StatusCreated})
	})

	t.Run("RestartKeepsObjectsAndCredentials", func(t *testing.T) {
		survivor := configMap("default", "survivor")
		must(t, admin.Create(ctx, survivor))
		must(t, cluster.RestartAPIServer(ctx))
		must(t, admin.Get(ctx, client.ObjectKeyFromObject(survivor), survivor))
	})

	t.Run("StopLeavesNothingBehind", func(t *testing.T) {
		process, err := cluster.Spawn("idler", cluster.Command(ctx, "tail", "-f", os.DevNull))
		must(t, err)
		must(t, cluster.Stop())
		select {
		case <-process.Done():
		default:
			t.Error("a spawned process outlived the cluster")
		}
		if _, err := os.Stat(cluster.Dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Stat(Dir) = %v, want it gone", err)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func connect(t *testing.T, kubeconfig string) client.Client {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	c, err := client.New(config, client.Options{})
	must(t, err)
	return c
}

func awaitGone(t *testing.T, c client.Client, object client.Object) {
	t.Helper()
	key := client.ObjectKeyFromObject(object)
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, key, object)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
	if err != nil {
		t.Fatalf("wait for %s to go: %v", key, err)
	}
}

func checkLastWrites(t *testing.T, cluster *testenv.Cluster, user string, want ...testenv.Write) {
	t.Helper()
	got, err := cluster.Writes(user)
	must(t, err)
	got = got[max(0, len(got)-len(want)):]
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(testenv.Write{}, "Time")); diff != "" {
		t.Errorf("Writes(%q) (-want +got):\n%s", user, diff)
	}
}
