package fleetrig

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// Downstream, the agent may do anything.
const downstreamRoles = `apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: %[2]s, namespace: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: %[2]s, namespace: %[1]s}]
`

// Upstream, it has what Fleet gives a registered cluster, less the right to write the status of its Cluster.
const upstreamRoles = `apiVersion: v1
kind: Namespace
metadata: {name: %s}
---
apiVersion: v1
kind: Namespace
metadata: {name: %s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleet-bundle-deployment}
rules:
  - {apiGroups: [fleet.cattle.io], resources: [bundledeployments], verbs: [get, list, watch]}
  - {apiGroups: [fleet.cattle.io], resources: [bundledeployments/status], verbs: [update, patch]}
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleet-content}
rules: [{apiGroups: [fleet.cattle.io], resources: [contents], verbs: [get]}]
`

const upstreamIdentity = `apiVersion: v1
kind: ServiceAccount
metadata: {name: %[2]s, namespace: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[2]s-content}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleet-content}
subjects: [{kind: ServiceAccount, name: %[2]s, namespace: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[2]s, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleet-bundle-deployment}
subjects: [{kind: ServiceAccount, name: %[2]s, namespace: %[1]s}]
`

func (r *Rig) installRoles(ctx context.Context) error {
	return errors.Join(
		apply(ctx, r.Downstream, fmt.Sprintf(downstreamRoles, AgentNamespace, fleetapi.AgentName)),
		apply(ctx, r.Upstream, fmt.Sprintf(upstreamRoles, r.BundleNamespace, r.DeploymentNamespace)))
}

func (r *Rig) account() string { return fmt.Sprintf("request-%s-%d", r.Cluster, r.registrations) }

func (r *Rig) identity() string {
	return fmt.Sprintf(upstreamIdentity, r.DeploymentNamespace, r.account())
}

// register makes a new upstream identity and puts it in the agent's Secret, which spares the agent its own registration.
func (r *Rig) register(ctx context.Context) (err error) {
	r.registrations++
	if err := apply(ctx, r.Upstream, r.identity()); err != nil {
		return err
	}
	if r.UpstreamKubeconfig, err = r.Upstream.ServiceAccountKubeconfig(ctx, r.DeploymentNamespace, r.account()); err != nil {
		return err
	}
	if err := world.Poll(ctx, func() error { return r.try(ctx, r.UpstreamKubeconfig) }); err != nil {
		return fmt.Errorf("use the new credential: %w", err)
	}
	config, err := clientcmd.LoadFromFile(r.UpstreamKubeconfig)
	if err != nil {
		return fmt.Errorf("read the credential: %w", err)
	}
	config.Contexts[config.CurrentContext].Namespace = r.DeploymentNamespace
	kubeconfig, err := clientcmd.Write(*config)
	if err != nil {
		return fmt.Errorf("encode the credential: %w", err)
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: AgentNamespace, Name: fleetapi.AgentName},
		StringData: map[string]string{
			"kubeconfig":          string(kubeconfig),
			"deploymentNamespace": r.DeploymentNamespace,
			"clusterNamespace":    r.BundleNamespace,
			"clusterName":         r.Cluster,
		},
	}
	// The real agent does not update the Secret either: for a moment there is none.
	if err := r.Downstream.Client.Delete(ctx, secret); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete the agent's Secret: %w", err)
	}
	return r.Downstream.Client.Create(ctx, secret)
}

func (r *Rig) try(ctx context.Context, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	upstream, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	_, err = upstream.Resource(fleetapi.GroupVersion.WithResource("bundledeployments")).
		Namespace(r.DeploymentNamespace).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// RotateCredential puts a new upstream identity in the agent's Secret, revokes
// the old one, and restarts the agent, which reads the Secret only as it starts.
// A watch that is already open outlives the revocation; Upstream.RestartAPIServer
// ends it. Only a test that does not run in parallel with others may call it.
func (r *Rig) RotateCredential(ctx context.Context) error {
	oldKubeconfig := r.UpstreamKubeconfig
	oldIdentity, err := fleetapi.Objects(r.identity())
	if err := errors.Join(err, r.StopAgent()); err != nil {
		return err
	}
	if err := r.register(ctx); err != nil {
		return err
	}
	for _, u := range oldIdentity {
		if err := r.Upstream.Client.Delete(ctx, u); err != nil {
			return fmt.Errorf("revoke %s %s: %w", u.GetKind(), u.GetName(), err)
		}
	}
	if err := world.Poll(ctx, func() error {
		if err := r.try(ctx, oldKubeconfig); !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
			return errors.Join(errors.New("the old credential is not yet refused"), err)
		}
		return nil
	}); err != nil {
		return err
	}
	return r.StartAgent(ctx)
}
