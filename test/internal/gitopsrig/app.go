package gitopsrig

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Name is that of a tool.
type Name string

// The tools.
const (
	Flux Name = "flux"
	Argo Name = "argocd"
)

// Options are what a story may choose for an app.
type Options struct {
	// Path is the app's folder; by default, its name.
	Path string
	// Children is its keeper.dev/keep-children.
	Children string
	// Force lets Flux replace an object. Under Argo CD the object says so itself.
	Force bool
	// Remote sends it to another cluster, which does not exist.
	Remote bool
}

// Tool is one tool, as one story sees it.
type Tool interface {
	// ref names the parent of an app, which is in another namespace than its objects.
	ref(name string) object.Ref
	spec(Options) map[string]any
	// notify tells the tool of a commit.
	notify()
	// outcome says how the parent's last try at the newest commit has ended. Its error is errPending until then.
	outcome(parent *unstructured.Unstructured) error
}

var errPending = errors.New("the tool is not done with the newest commit")

// App is a Kustomization or an Application.
type App struct {
	Ref object.Ref
	// Key names its Retention, and Home is the story in the namespace of that.
	Key  object.AppKey
	Home *world.Story

	tool    Tool
	options Options
}

// Draft describes an app that applies a folder to the story's namespace. The first Commit has to come before.
func (g *Git) Draft(tool Name, name string, options Options) App {
	g.s.Helper()
	if g.tools[tool] == nil {
		g.tools[tool] = map[Name]func(*Git) Tool{Flux: newFlux, Argo: newArgo}[tool](g)
	}
	if options.Path == "" {
		options.Path = name
	}
	a := App{Ref: g.tools[tool].ref(name), tool: g.tools[tool], options: options}
	a.Key = object.NewAppKey(map[Name]string{Flux: "kustomization", Argo: "application"}[tool], a.Ref.Namespace, a.Ref.Name)
	a.Home = &world.Story{T: g.s.T, World: g.s.World, NS: a.Ref.Namespace}
	return a
}

// Create applies a Draft with kubectl, and does not wait.
func (g *Git) Create(tool Name, name string, options Options) App {
	g.s.Helper()
	a := g.Draft(tool, name, options)
	a.Home.Apply(a.Manifest())
	return a
}

// Manifest is the parent, as Git would have it.
func (a App) Manifest() string {
	u := &unstructured.Unstructured{Object: a.tool.spec(a.options)}
	u.SetNamespace(a.Ref.Namespace)
	u.SetName(a.Ref.Name)
	if a.options.Children != "" {
		u.SetAnnotations(map[string]string{object.ChildrenKey: a.options.Children})
	}
	text, err := json.Marshal(u.Object)
	a.Home.Check(err)
	return string(text)
}

// Green waits until the tool has applied the newest commit, and is Ready or Synced.
func (a App) Green() App {
	a.Home.Helper()
	a.Home.Eventually(func() error { return a.tool.outcome(a.Home.Get(a.Ref)) })
	return a
}

// Fails waits until the tool has failed on the newest commit, and returns its message.
func (a App) Fails() (message string) {
	a.Home.Helper()
	a.Home.Eventually(func() error {
		err := a.tool.outcome(a.Home.Get(a.Ref))
		if err == nil || errors.Is(err, errPending) {
			return fmt.Errorf("%s has not failed: %w", a.Ref, err)
		}
		message = err.Error()
		return nil
	})
	return message
}

// Delete deletes the parent, and waits until it has gone.
func (a App) Delete() {
	a.Home.Helper()
	a.Home.On(a.Ref, "delete", "--wait=false").OK()
	a.Home.Gone(a.Ref)
}

// Keeper runs a command of Keeper's on the parent.
func (a App) Keeper(verb string, flags ...string) world.Ran {
	a.Home.Helper()
	return a.Home.Keeper(append([]string{verb, world.Arg(a.Ref)}, flags...)...)
}
