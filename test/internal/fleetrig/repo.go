package fleetrig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

func (m *Manager) fleetRef(kind, name string) object.Ref {
	return m.Ref(kind+"."+fleetapi.GroupVersion.Group, name)
}

// ClusterRef names the Cluster of a registered world.
func (m *Manager) ClusterRef(name string) object.Ref { return m.fleetRef("Cluster", name) }

// RepoRef names a GitRepo.
func (m *Manager) RepoRef(name string) object.Ref { return m.fleetRef("GitRepo", name) }

// BundleRef names the Bundle that a folder of a GitRepo makes.
func (m *Manager) BundleRef(repo, folder string) object.Ref {
	return m.fleetRef(fleetapi.BundleKind, repo+"-"+folder)
}

// Push creates or updates a GitRepo for every cluster, whose new commit is the content of a directory. Each folder there
// that has a fleet.yaml is a bundle. The fields, such as "keepResources: true", go into its spec. It does not wait for any agent.
func (m *Manager) Push(repo, directory string, fields ...string) {
	m.Helper()
	m.commits++
	commit := fmt.Sprintf("%040x", m.commits)
	m.Apply(fmt.Sprintf(`---
{apiVersion: fleet.cattle.io/v1alpha1, kind: GitRepo, metadata: {name: %s}, spec: {repo: %q, revision: %q, disablePolling: true, targets: [{clusterSelector: {}}], %s}}`,
		repo, m.gitURL, commit, strings.Join(fields, ", ")))

	// Fleet's controller says in a Job how `fleet apply` is to be run, and has the targets in a ConfigMap.
	job := m.jobFor(commit)
	pod := job.Spec.Template.Spec
	var config corev1.ConfigMap
	for _, volume := range pod.Volumes {
		if volume.Name == "config" {
			m.Check(m.Client.Get(m.Context(), client.ObjectKey{Namespace: Workspace, Name: volume.ConfigMap.Name}, &config))
		}
	}
	args := pod.Containers[0].Args
	args[slices.Index(args, "--targets-file=/run/config/targets.yaml")] = "--targets-file=" + m.File(string(config.BinaryData["targets.yaml"]))
	cmd := m.Command(m.Context(), program("fleet"), args...)
	cmd.Dir, cmd.Env = directory, append(cmd.Env, "COMMIT="+commit)
	if out, err := cmd.CombinedOutput(); err != nil {
		m.Fatalf("fleet %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	m.CompleteJob(job.Name)
}

func (m *Manager) jobFor(commit string) (job batchv1.Job) {
	m.Helper()
	m.Eventually(func() error {
		var jobs batchv1.JobList
		m.Check(m.Client.List(m.Context(), &jobs, client.InNamespace(Workspace)))
		for _, job = range jobs.Items {
			if job.Annotations["commit"] == commit {
				return nil
			}
		}
		return errors.New("there is no Job for the commit " + commit)
	})
	return job
}

// Readiness returns nil if Fleet says that a Bundle, a GitRepo or a Cluster is ready, and else its message.
func (m *Manager) Readiness(ref object.Ref) error {
	m.Helper()
	status := object.Mapping(m.Get(ref).Object).Child("status")
	for _, condition := range status.Children("conditions") {
		if condition.Text("type") == "Ready" && condition.Text("status") != "True" {
			return fmt.Errorf("%s is not ready: %s", ref, condition.Text("message"))
		}
	}
	// The condition is also true before any cluster is counted.
	summary := status.Child("summary")
	if ready, _ := summary["ready"].(int64); ready == 0 || summary["desiredReady"] != ready {
		return fmt.Errorf("%s is not ready on all its clusters: %v", ref, summary)
	}
	return nil
}

// AwaitReady waits until Fleet says that each Bundle, GitRepo or Cluster is ready.
func (m *Manager) AwaitReady(refs ...object.Ref) {
	m.Helper()
	for _, ref := range refs {
		m.Eventually(func() error { return m.Readiness(ref) })
	}
}
