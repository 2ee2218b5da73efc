// Package cascade answers "what would this deletion, or this change, take?", across tools, owners, Namespaces, CRDs and volumes.
//
// Each question is a pure function of a Graph. Where the graph lacks a fact, the question notes
// that and goes on; the caller reads what is Wanted, and asks again until nothing is.
package cascade

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
)

// Graph is what has been read of a cluster.
type Graph struct {
	Tools *app.Tools
	Kinds Kinds
	Guard object.Guard
	Hold  Hold
	// WholeCluster is true if the caller reads every namespace anyway, so that a question need not be sparing.
	WholeCluster bool
	// RuleOf compiles a keep policy.
	RuleOf func(ref object.Ref, policy object.Mapping) app.Rule

	changers       []Changer
	controllers    []Controller
	sparers        []Sparer
	storageSystems []StorageSystem
	listings       map[Place]*Listing
	bodies         map[bodyKey]*bodies
	apps           map[object.AppKey]*App
	// derived has what Derive has worked out since the last call of Wanted.
	derived map[any]any
	wants   Wants
}

// NewGraph returns a graph in which nothing has been read yet.
func NewGraph(tools *app.Tools, kinds Kinds, guard object.Guard) *Graph {
	g := &Graph{
		Tools: tools, Kinds: kinds, Guard: guard, controllers: app.Each[Controller](tools), sparers: app.Each[Sparer](tools),
		storageSystems: app.Each[StorageSystem](tools), changers: app.Each[Changer](tools),
		listings: map[Place]*Listing{}, bodies: map[bodyKey]*bodies{}, apps: map[object.AppKey]*App{},
	}
	g.Wanted()
	return g
}

// Kinds is a cluster's discovery. An error means unknown, and nil that the kind is not served.
type Kinds interface {
	Served(schema.GroupKind) (*app.ServedKind, error)
	// DefinedBy finds the kind that the CRD of that name defines.
	DefinedBy(crd string) (*app.ServedKind, error)
	// Lasting lists the kinds whose objects can be listed, less Events.
	Lasting() []app.ServedKind
	// Failed lists the API groups that did not answer.
	Failed() []string
}

// Place is a kind in one namespace or, if that is empty, in the whole cluster.
type Place struct {
	Kind      schema.GroupKind
	Namespace string
}

// PlaceOf is where an object would be listed.
func PlaceOf(ref object.Ref) Place { return Place{ref.GroupKind(), ref.Namespace} }

// Wants are the facts that questions have lacked.
type Wants struct {
	Listings sets.Set[Place]
	Apps     sets.Set[object.AppKey]
	bodies   map[bodyKey]BodyWant
}

// BodyWant asks for the whole objects in a place.
type BodyWant struct {
	Source    app.Source
	Namespace string
	key       bodyKey
}

// Everywhere is the same want for all namespaces. If that can be served, it serves each of them.
func (w BodyWant) Everywhere() BodyWant {
	w.Namespace, w.key.Namespace = "", ""
	return w
}

// Sort is equal for the wants that differ only in their namespace.
func (w BodyWant) Sort() any { return w.Everywhere().key }

// Bodies lists the wants of that sort.
func (w Wants) Bodies() []BodyWant { return slices.Collect(maps.Values(w.bodies)) }

// Empty is true if the answers so far stand.
func (w Wants) Empty() bool { return len(w.Listings)+len(w.Apps)+len(w.bodies) == 0 }

// Wanted returns what has been lacking since the last call.
func (g *Graph) Wanted() Wants {
	wants := g.wants
	g.wants = Wants{Listings: sets.New[Place](), Apps: sets.New[object.AppKey](), bodies: map[bodyKey]BodyWant{}}
	g.derived = map[any]any{}
	return wants
}

// Derive works a value out of the graph only once, for as long as that does not grow. The key is of a type of the caller's own.
func Derive[K comparable, V any](g *Graph, key K, derive func() V) V {
	value, known := g.derived[key]
	if !known {
		value = derive()
		g.derived[key] = value
	}
	return value.(V)
}

// Listing is the metadata of the objects in a place.
type Listing struct {
	Objects []*object.Object
	// Unread says why they are unknown.
	Unread string

	byRef       map[object.Ref]*object.Object
	byNamespace map[string][]*object.Object
}

// NewListing takes the result of a list.
func NewListing(objects []*object.Object, err error) *Listing {
	l := &Listing{Objects: objects, Unread: phrase.Cause(err), byRef: map[object.Ref]*object.Object{}, byNamespace: map[string][]*object.Object{}}
	for _, o := range objects {
		l.byRef[o.Ref], l.byNamespace[o.Ref.Namespace] = o, append(l.byNamespace[o.Ref.Namespace], o)
	}
	return l
}

// Find looks for one of the objects.
func (l *Listing) Find(ref object.Ref) app.Lookup {
	return app.Lookup{Object: l.byRef[ref], Unreadable: l.Unread}
}

// AddListing serves a want. A listing of the whole cluster also serves each namespace.
func (g *Graph) AddListing(p Place, l *Listing) { g.listings[p] = l }

// bodyKey is a place, and the type into which its objects are decoded.
type bodyKey struct {
	Place
	as reflect.Type
}

type bodies struct {
	found  []app.Found
	byRef  map[object.Ref]any
	unread string
}

// AddBodies serves a want.
func (g *Graph) AddBodies(want BodyWant, found []app.Found, err error) {
	b := &bodies{found: found, byRef: make(map[object.Ref]any, len(found)), unread: phrase.Cause(err)}
	for _, f := range found {
		b.byRef[f.Object.Ref] = f.Value
	}
	g.bodies[want.key] = b
}

// App is an app as the controller sees it.
type App struct {
	// Snapshot is nil if the app could not be read, and Unread says why.
	*app.Snapshot
	Unread string
	// Report is that of the controller's plan. It is nil unless Keeper is installed and something is kept.
	Report *plan.Report
	// RetentionUnread says why its Retention could not be read.
	RetentionUnread string
}

// Added returns an app that AddApp was given, or nil.
func (g *Graph) Added(key object.AppKey) *App { return g.apps[key] }

// AddApp serves a want.
func (g *Graph) AddApp(key object.AppKey, a *App) { g.apps[key] = a }
