package preview

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

func (s scene) sample(path string) []byte {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.RepoRoot(), path))
	s.Check(err)
	return text
}

// previewsOfTheWorkflows returns the script with which each sample makes comment.md.
func (s scene) previewsOfTheWorkflows() []string {
	s.Helper()
	var github struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	var gitlab map[string]struct{ Script []string }
	s.Check(yaml.Unmarshal(s.sample("config/samples/review/github.yaml"), &github))
	s.Check(yaml.Unmarshal(s.sample("config/samples/review/gitlab.yaml"), &gitlab))
	scripts := gitlab["keeper"].Script
	for _, step := range github.Jobs["review"].Steps {
		if step.Name == "Preview" {
			scripts = append(scripts, step.Run)
		}
	}
	if len(scripts) != 2 {
		s.Fatalf("the samples have the scripts %q", scripts)
	}
	return scripts
}

func TestTheWorkflowsReviewACheckoutWithTheSamplesRights(t *testing.T) {
	s := stage(t, worlds.Bare, "flux-system")
	shop := scene{worlds.Bare.StoryIn(t, "review")}
	ours, flux := labelled("kustomize", s.NS, "flux-system"), labelled("helm", shop.NS, "db")
	shop.create(volume("review-data", "20Gi", "Delete", shop.NS, "data"))
	shop.install("db", claim("data", "20Gi", "review-data", flux))
	shop.bound("data")
	shop.create(helmRelease(shop.NS, "db", "", ours), plain("Secret", "token", ours))
	s.create(document("source.toolkit.fluxcd.io/v1", "GitRepository", "app", "spec: {interval: 1h, url: https://git.invalid/fleet}"),
		kustomization("flux-system", "prune: true, path: ./apps,", "review_db_helm.toolkit.fluxcd.io_HelmRelease", "review_token__Secret"))
	s.Apply(string(s.sample("config/samples/review/access.yaml")))
	kubeconfig, err := s.ServiceAccountKubeconfig(s.Context(), s.NS, "keeper-review")
	s.Check(err)
	may := func(resource string) {
		s.Eventually(func() error {
			if shop.Kubectl("get", resource, "--kubeconfig", kubeconfig).Code != 0 {
				return errUnsettled
			}
			return nil
		})
	}
	may("configmaps")

	checkout := s.TempDir()
	s.Check(os.Mkdir(filepath.Join(checkout, "apps"), 0o700))
	review := func(script string, code int, documents ...string) string {
		s.Helper()
		s.Check(os.WriteFile(filepath.Join(checkout, "apps", "all.yaml"), []byte(join(documents...)), 0o600))
		ran := s.Helm(4).Shell("cd " + checkout + "; export RUNNER_TEMP=. KUBECONFIG=" + kubeconfig + "; " + script)
		comment, err := os.ReadFile(filepath.Join(checkout, "comment.md"))
		if s.Check(err); ran.Code != code {
			t.Errorf("the workflow exits %d, want %d:\n%s%s", ran.Code, code, comment, ran.Stderr)
		}
		return string(comment) + ran.Stderr
	}
	release, _, _ := strings.Cut(helmRelease(shop.NS, "db", "", "namespace: review"), "status:")
	token, scripts := plain("Secret", "token", "namespace: review"), s.previewsOfTheWorkflows()

	// With no right to Secrets, only a change of a release cannot be told.
	s.Contains(review(scripts[0], 0, release), "this change deletes no data")
	s.Contains(review(scripts[1], 1, token), "cannot tell")
	s.Contains(review(scripts[1], 1, token, "kind: [\n"), "all.yaml")

	shop.Kubectl(strings.Fields("create rolebinding keeper-review --clusterrole keeper-review-releases --serviceaccount flux-system:keeper-review")...).OK()
	may("secrets")
	s.Contains(review(scripts[0], 2, token), "this change would destroy 20Gi of data")
	for _, verb := range []string{"create", "patch", "delete"} {
		if ran := shop.Kubectl("auth", "can-i", verb, world.Arg(shop.Claim("data")), "--kubeconfig", kubeconfig); strings.TrimSpace(ran.Stdout) != "no" {
			t.Errorf("may the reviewer %s a claim? %s%s", verb, ran.Stdout, ran.Stderr)
		}
	}
	s.pin("review.md", s.preview("kustomization/flux-system", "--path", checkout, "-o", "markdown").OK())
}
