package fleet

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeeperFollowsTheRotationOfTheAgentsCredential(t *testing.T) {
	a := newApp(edge.In(edge.Downstream.Story(t)), "db", chart)
	a.git.Labels = map[string]string{object.ChildrenKey: "secret"}
	stamped, declared := withCRDs(a)
	a.Sealed(a.release(), a.secret())

	a.Check(edge.RotateCredential(t.Context()))
	// The control's agent runs on that server. The real one would see no drift afterwards, as it retries its watches from an expired version.
	restartAgent(control.In(control.Downstream.Story(t)), func() { a.Check(edge.Upstream.RestartAPIServer(t.Context())) })
	a.git.Options.DeleteCRDResources = true
	a.push()
	released(a, stamped, declared)
}

func TestNothingIsReleasedAndNothingLapsesWhileUpstreamIsUnreachable(t *testing.T) {
	a := newApp(edge.In(edge.Downstream.Story(t)), "db", chart)
	line := newRelay(t, strings.TrimSuffix(strings.TrimPrefix(edge.Upstream.Config.Host, "https://"), "/"))
	token := giveOwnCredential(a, line.address())
	a.StopKeeper()
	a.StartKeeper("--fleet-upstream-secret", a.NS+"/upstream", "--lapse-after", "0s")

	a.git.Labels = map[string]string{object.ChildrenKey: "secret"}
	stamped, declared := withCRDs(a)
	a.Sealed(a.release(), a.secret())

	// Only Keeper's line is cut. The agent goes on, and applies the change.
	line.cut()
	a.Contains(a.NotReady(a.release(), "WishesUnknown"), "cannot be reached")
	a.git.Labels, a.git.Options.DeleteCRDResources = nil, true
	a.push()
	a.Check(a.Controller.Rest(t.Context()))
	r := a.Retention(a.release(), func(*v1alpha1.Retention) error { return nil })
	if secret := world.StatusOf(r, a.secret()); r.Status.Revision != 2 || secret.State != v1alpha1.StateSealed || secret.Until != nil {
		t.Fatalf("the Secret is not sealed for good in revision 2: %+v", r.Status)
	}
	a.keeps(true, declared)

	line.mend()
	released(a, stamped, declared)
	a.Untouched(a.secret())

	writes, err := edge.Upstream.Writes("system:serviceaccount:" + a.Up.NS + ":keeper")
	if a.Check(err); len(writes) > 0 {
		t.Errorf("Keeper wrote upstream: %+v", writes)
	}
	if strings.Contains(a.Controller.Log(), token) {
		t.Error("the log has the token")
	}
}

// giveOwnCredential applies the sample upstream, and stores a kubeconfig for it downstream. It returns the token.
func giveOwnCredential(a *app, address string) string {
	a.Helper()
	a.Up.Kubectl("apply", "-f", sample("fleet-upstream-access.yaml")).OK()
	path, err := a.Up.ServiceAccountKubeconfig(a.Context(), a.Up.NS, "keeper")
	a.Check(err)
	config, err := clientcmd.LoadFromFile(path)
	a.Check(err)
	current := config.Contexts[config.CurrentContext]
	// A kubeconfig that a person has made often names another namespace, and a file ends in a newline.
	current.Namespace, config.Clusters[current.Cluster].Server = "default", "https://"+address
	text, err := clientcmd.Write(*config)
	a.Check(err)
	a.Check(a.Client.Create(a.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.NS, Name: "upstream"},
		StringData: map[string]string{"kubeconfig": string(text), "deploymentNamespace": a.Up.NS + "\n"},
	}))
	return config.AuthInfos[current.AuthInfo].Token
}
