// Package toolbox provides the programs that Keeper's tests and Makefile run.
//
// Each is built from the module that pins it under tools/. Kubernetes takes
// about ten minutes to build, so where micromamba is installed it comes from
// conda-forge instead, as do Helm, ko, Pulumi and actionlint. Two variables change the defaults:
//
//	KEEPER_TOOLS=source   build everything, even where micromamba is installed
//	KEEPER_CACHE=DIR      keep the programs in DIR, not in the user's cache directory
//
// A third, KEEPER_KUBERNETES=VERSION, takes the servers of another Kubernetes from conda-forge.
package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
)

// Tool names a program that Path can provide.
type Tool string

// The tools on offer. Each has a row in recipes.
const (
	Etcd              Tool = "etcd"
	APIServer         Tool = "kube-apiserver"
	ControllerManager Tool = "kube-controller-manager"
	Kubectl           Tool = "kubectl"
	Helm3             Tool = "helm3"
	Helm4             Tool = "helm4"
	HelmOperator      Tool = "helm-operator"
	Pulumi            Tool = "pulumi"
	ControllerGen     Tool = "controller-gen"
	GolangciLint      Tool = "golangci-lint"
	Actionlint        Tool = "actionlint"
	Ko                Tool = "ko"
	Prometheus        Tool = "prometheus"
	Promtool          Tool = "promtool"
	Bubblewrap        Tool = "bwrap"
)

// A recipe says where a tool comes from.
type recipe struct {
	file   string   // name of the executable
	module string   // directory under tools/ whose go.mod pins it
	pkg    string   // its main package
	stamps []string // linker variables to set; see versionFlags
	conda  []string // conda-forge packages that hold it; equal lists share a prefix
	debian string   // the Debian package that holds it, if no module pins it
}

var (
	kubernetesStamps = []string{
		"k8s.io/component-base/version.gitVersion={version}",
		"k8s.io/component-base/version.gitMajor={major}",
		"k8s.io/component-base/version.gitMinor={minor}",
		"k8s.io/client-go/pkg/version.gitVersion={version}",
		"k8s.io/client-go/pkg/version.gitMajor={major}",
		"k8s.io/client-go/pkg/version.gitMinor={minor}",
	}
	// Some scenarios need a recent kubectl, so only the servers can be of another version.
	serversConda = []string{"kubernetes-server=" + cmp.Or(os.Getenv("KEEPER_KUBERNETES"), "1.34.3")}
)

var recipes = map[Tool]recipe{
	// The etcd on conda-forge (3.4) fails watches that give no resource version.
	Etcd: {file: "etcd", module: "etcd", pkg: "go.etcd.io/etcd/server/v3"},
	APIServer: {
		file: "kube-apiserver", module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kube-apiserver",
		stamps: kubernetesStamps, conda: serversConda,
	},
	ControllerManager: {
		file: "kube-controller-manager", module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kube-controller-manager",
		stamps: kubernetesStamps, conda: serversConda,
	},
	Kubectl: {
		file: "kubectl", module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kubectl",
		stamps: kubernetesStamps, conda: []string{"kubernetes-client=1.34.3"},
	},
	// Helm takes its field manager's name from its file's, so both are "helm".
	Helm3: {
		file: "helm", module: "helm3", pkg: "helm.sh/helm/v3/cmd/helm",
		stamps: []string{
			"helm.sh/helm/v3/internal/version.version={version}",
			// Without these, helm template and helm lint assume Kubernetes 1.20.
			"helm.sh/helm/v3/pkg/chartutil.k8sVersionMinor={client-go-minor}",
			"helm.sh/helm/v3/pkg/lint/rules.k8sVersionMinor={client-go-minor}",
		},
		conda: []string{"kubernetes-helm=3.19.0"},
	},
	Helm4: {
		file: "helm", module: "helm4", pkg: "helm.sh/helm/v4/cmd/helm",
		stamps: []string{"helm.sh/helm/v4/internal/version.version={version}"},
		conda:  []string{"kubernetes-helm=4.2.0"},
	},
	HelmOperator: {
		file: "helm-operator", module: "helm-operator", pkg: "github.com/operator-framework/operator-sdk/cmd/helm-operator",
	},
	Pulumi: {
		file: "pulumi", module: "pulumi", pkg: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
		// The Automation API refuses an engine that has no version.
		stamps: []string{"github.com/pulumi/pulumi/sdk/v3/go/common/version.Version={version}"},
		conda:  []string{"pulumi-core=3.125.0"},
	},
	ControllerGen: {
		file: "controller-gen", module: "controller-gen", pkg: "sigs.k8s.io/controller-tools/cmd/controller-gen",
	},
	GolangciLint: {
		file: "golangci-lint", module: "golangci-lint", pkg: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
	},
	Actionlint: {
		file: "actionlint", module: "actionlint", pkg: "github.com/rhysd/actionlint/cmd/actionlint",
		conda: []string{"actionlint=1.7.12", "shellcheck=0.11.0"},
	},
	Ko:         {file: "ko", module: "ko", pkg: "github.com/google/ko", conda: []string{"ko=0.18.1"}},
	Bubblewrap: {file: "bwrap", debian: "bubblewrap"},
	// The package on conda-forge lacks promtool.
	Prometheus: {file: "prometheus", debian: "prometheus"},
	Promtool:   {file: "promtool", debian: "prometheus"},
}

// ForTests returns the tools that the tests run.
func ForTests() []Tool {
	return []Tool{Etcd, APIServer, ControllerManager, Kubectl, Helm3, Helm4, HelmOperator}
}

// Path returns the absolute path of a tool, first building or installing it
// if the cache lacks it. Several processes may call it at once.
func Path(ctx context.Context, tool Tool) (string, error) {
	r, ok := recipes[tool]
	if !ok {
		return "", fmt.Errorf("unknown tool %q: choose from %v", tool, slices.Sorted(maps.Keys(recipes)))
	}
	provide := fromSource
	if len(r.conda) > 0 && useConda() {
		provide = fromConda
	} else if r.debian != "" {
		provide = fromDebian
	}
	path, err := provide(ctx, r)
	if err != nil {
		return "", fmt.Errorf("prepare %s: %w", tool, err)
	}
	return path, nil
}
