// Command standin acts as Fleet's agent v0.16.1 does, wherever Keeper can tell.
// The scenarios of test/fleet, with their controls, pass against either.
//
// It knows nothing of registration, kustomize, overlays, valuesFrom, service
// accounts, dependencies, diff patches or overwrites.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

func main() {
	namespace := flag.String("namespace", "", "the namespace of the Secret and ConfigMap fleet-agent")
	flag.Bool("leader-elect", false, "ignored; the real agent needs it turned off")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	kube.ManagedFieldsManager = fleetapi.Manager

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	a, err := configure(ctx, *namespace)
	if err == nil {
		err = a.run(ctx)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// configure reads the credential once. Like the real agent, the stand-in needs a restart to use another.
func configure(ctx context.Context, namespace string) (*agent, error) {
	a := &agent{
		namespace: namespace,
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[task]()),
	}
	local, err := config.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	if a.local, err = connect(local); err != nil {
		return nil, fmt.Errorf("connect downstream: %w", err)
	}

	key := client.ObjectKey{Namespace: namespace, Name: fleetapi.AgentName}
	var configMap corev1.ConfigMap
	if err := a.local.Get(ctx, key, &configMap); err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	var settings struct{ GarbageCollectionInterval metav1.Duration }
	if err := json.Unmarshal([]byte(configMap.Data["config"]), &settings); err != nil {
		return nil, fmt.Errorf("decode the settings: %w", err)
	}
	a.collectEvery = cmp.Or(settings.GarbageCollectionInterval.Duration, 15*time.Minute)

	var secret corev1.Secret
	if err := a.local.Get(ctx, key, &secret); err != nil {
		return nil, fmt.Errorf("read the credential: %w", err)
	}
	credential, err := clientcmd.NewClientConfigFromBytes(secret.Data["kubeconfig"])
	if err != nil {
		return nil, fmt.Errorf("decode the credential: %w", err)
	}
	// The real agent, too, goes by the kubeconfig's context and not by the key deploymentNamespace.
	if a.deployments, _, err = credential.Namespace(); err != nil {
		return nil, fmt.Errorf("find the upstream namespace: %w", err)
	}
	upstream, err := credential.ClientConfig()
	if err == nil {
		a.upstream, err = connect(upstream)
	}
	if err != nil {
		return nil, fmt.Errorf("connect upstream: %w", err)
	}
	return a, nil
}

// cluster reads without a cache, and watches only metadata.
type cluster struct {
	client.Client
	metadata metadata.Interface
}

func connect(config *rest.Config) (c cluster, err error) {
	// A write that names no field manager gets the user agent as one.
	config.UserAgent, config.QPS = fleetapi.Manager, -1
	if c.Client, err = client.New(config, client.Options{}); err != nil {
		return c, err
	}
	c.metadata, err = metadata.NewForConfig(config)
	return c, err
}
