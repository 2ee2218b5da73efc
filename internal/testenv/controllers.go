package testenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

// controllers are those that make or delete what the tests look at. The Job controller
// is left out, since it would overwrite the status that a test gives a Job.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"deployment-controller",
	"disruption-controller",
	"ephemeral-volume-controller",
	"garbage-collector-controller",
	"namespace-controller",
	"persistentvolume-binder-controller",
	"persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller",
	"replicaset-controller",
	"root-ca-certificate-publisher-controller",
	"serviceaccount-controller",
	"statefulset-controller",
	"ttl-after-finished-controller",
}

func (c *Cluster) startControllers(ctx context.Context) error {
	binary, err := toolbox.Path(ctx, toolbox.ControllerManager)
	if err != nil {
		return err
	}
	user, err := c.env.AddUser(envtest.User{Name: "system:kube-controller-manager"}, nil)
	if err != nil {
		return fmt.Errorf("add its user: %w", err)
	}
	config, err := user.KubeConfig()
	if err != nil {
		return fmt.Errorf("encode its kubeconfig: %w", err)
	}
	kubeconfig, err := c.writeKubeconfig("kube-controller-manager", config)
	if err != nil {
		return err
	}

	if err := c.silenceVolumeBinder(ctx); err != nil {
		return fmt.Errorf("silence the volume binder: %w", err)
	}
	cmd := c.Command(context.WithoutCancel(ctx), binary,
		"--kubeconfig="+kubeconfig,
		"--controllers="+strings.Join(controllers, ","),
		// Admission policies then see each controller under its real name.
		"--use-service-account-credentials",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
		// The default is a system directory, which it would try to create.
		"--flex-volume-plugin-dir="+c.path("flexvolume"),
		// A class whose provisioner is kubernetes.io/host-path then gets a real folder for each claim, with no node.
		"--enable-hostpath-provisioner",
		// The default leaves a claim that just missed its volume waiting for 15s.
		"--pvclaimbinder-sync-period=1s",
	)
	cmd.Env = append(cmd.Env, LazyGC)
	manager, err := c.Spawn("kube-controller-manager", cmd)
	if err != nil {
		return err
	}

	ctx, cancel := manager.While(ctx)
	defer cancel()
	if err := c.awaitGarbageCollection(ctx); err != nil {
		return fmt.Errorf("wait for garbage collection: %w\n%s", err, tail(manager.logPath))
	}
	return nil
}

// silenceVolumeBinder takes away its right to write events. With no provisioner, it would
// write one each second for each claim, and those would be a third of all writes.
func (c *Cluster) silenceVolumeBinder(ctx context.Context) error {
	roles := c.client.RbacV1().ClusterRoles()
	role, err := roles.Get(ctx, "system:controller:persistent-volume-binder", metav1.GetOptions{})
	if err != nil {
		return err
	}
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "events") })
	_, err = roles.Update(ctx, role, metav1.UpdateOptions{})
	return err
}

// awaitGarbageCollection creates an object whose owner does not exist, and
// waits for it to be collected.
func (c *Cluster) awaitGarbageCollection(ctx context.Context) error {
	configMaps := c.client.CoreV1().ConfigMaps(metav1.NamespaceDefault)
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name:            "garbage-probe",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "absent", UID: "absent"}},
	}}
	if _, err := configMaps.Create(ctx, probe, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("create the probe: %w", err)
	}
	return retry(ctx, func(ctx context.Context) error {
		_, err := configMaps.Get(ctx, probe.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New("the probe is not yet collected"), err)
	})
}
