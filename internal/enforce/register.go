package enforce

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/guard"
)

const (
	// These bound the entries of the register, and the bytes of its apps' names. Kubernetes limits
	// the length of an expression and of an annotation. A namespace cannot use up the others' room.
	mostEntries, mostEntriesInNamespace = 7000, 1000
	mostNameBytes                       = 120 << 10

	// patience is how long an app's status waits for the register, before it says that it does.
	patience = 2 * time.Second
)

// Register keeps the API server's list of kept objects. Each shard writes the parts of its own apps.
type Register struct {
	enforcer *Enforcer
	mirror   *mirror[register]

	mu sync.Mutex
	// asked has what each app's last pass has asked for, until the register has no more of the app.
	asked map[object.AppKey]*request
	// inDoubt has the entries that a write may be adding, until the next sync has shown whether it did.
	inDoubt sets.Set[string]
}

// register is one version of the list.
type register struct {
	guard.Register
	entries sets.Set[string]
}

func newVersion(r guard.Register) register { return register{r, sets.New(r.Entries()...)} }

func (r register) of(key object.AppKey) []string { return strings.Fields(r.Apps[key.String()]) }

type request struct {
	// entries and resources are in order.
	entries, resources []string
	since              time.Time
	// noRoom is true if the last write had to leave entries out, and toldNoRoom if the app has had a pass for that.
	noRoom, toldNoRoom bool
	// waiting is true if the app has been told that some entries are missing.
	waiting bool
}

func newRegister(e *Enforcer) *Register {
	r := &Register{enforcer: e, asked: map[object.AppKey]*request{}, mirror: &mirror[register]{
		name: guard.RegisterName, client: e.place.cache,
		decode: func(content string) register { return newVersion(guard.DecodeRegister(content)) },
		compile: func(content register, revision string) *admissionv1.ValidatingAdmissionPolicy {
			return content.Compile(e.place.cache.Tools().Vocabulary, revision)
		},
	}}
	r.mirror.outdated.Store(true)
	return r
}

// Apps lists the apps that the register has. Each needs a pass after a start, or its entries might never go.
func (r *Register) Apps() (keys []object.AppKey) {
	for _, name := range slices.Sorted(maps.Keys(r.mirror.state().latest().Apps)) {
		keys = append(keys, appKey(name))
	}
	return keys
}

func appKey(text string) object.AppKey {
	namespace, name, _ := strings.Cut(text, "/")
	return object.AppKey{Namespace: namespace, Name: name}
}

// Enter implements engine.Register.
func (r *Register) Enter(key object.AppKey, wanted plan.Registration) (pending bool, notices []app.Notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.mirror.state()
	stored, entries, resources := s.latest().of(key), sets.New[string](), sets.New[string]()
	for _, o := range wanted.Objects {
		if kind, _ := r.enforcer.place.cache.Kinds().Lookup(o.Ref.GroupKind()); kind != nil && guard.Entry(o.UID) != "" {
			entries.Insert(guard.Entry(o.UID))
			resources.Insert(kind.Resource.GroupResource().String())
		}
	}
	if wanted.Partial {
		if len(s.versions) == 0 {
			return false, nil // what has to stay is not known
		}
		entries.Insert(stored...)
	}
	asked := r.asked[key]
	if len(entries) == 0 && asked == nil && len(stored) == 0 && len(s.versions) > 0 {
		return false, nil
	}
	if next := sets.List(entries); asked == nil || !slices.Equal(asked.entries, next) {
		if asked != nil {
			r.inDoubt = r.inDoubt.Union(sets.New(asked.entries...))
		}
		if asked != nil || !slices.Equal(next, stored) || len(s.versions) == 0 {
			defer r.enforcer.Poke()
		}
		asked = &request{entries: next, resources: sets.List(resources), since: time.Now()}
		r.asked[key] = asked
	}
	const consequence = "If kubectl replace or a forced upgrade wipes Keeper's annotations from one while the controller is down, nothing refuses its deletion."
	switch asked.waiting = s.problem == unbound(guard.RegisterName) && len(entries) > 0 || !sets.New(stored...).IsSuperset(entries); {
	case !asked.waiting:
		return false, nil
	case s.problem == unbound(guard.RegisterName):
		return false, []app.Notice{app.Noticef(app.Stalled, reasonNotRegistered, "The kept objects are not listed in the admission policy %s, because %s. %s", guard.RegisterName, s.problem, consequence)}
	case asked.noRoom:
		return false, []app.Notice{app.Noticef(app.Advice, "RegisterFull",
			"The admission policy %s has no room to list some of the kept objects. %s A KeepPolicy that selects them by kind and name alone guards them without it.",
			guard.RegisterName, consequence)}
	case time.Since(asked.since) < patience:
		return true, nil
	}
	return false, []app.Notice{app.Noticef(app.Waiting, reasonNotRegistered,
		"Some kept objects are not listed in the admission policy %s yet, because %s. %s", guard.RegisterName, cmp.Or(s.problem, "its write takes long"), consequence)}
}

const reasonNotRegistered = "NotRegistered"

// mayHave returns a test of whether the API server may go by an object's entry.
func (r *Register) mayHave() func(types.UID) bool {
	return func(uid types.UID) bool {
		entry, s := guard.Entry(uid), r.mirror.state()
		if len(s.versions) == 0 || slices.ContainsFunc(s.versions, func(v version[register]) bool { return v.content.entries.Has(entry) }) {
			return true
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.inDoubt.Has(entry) || slices.ContainsFunc(slices.Collect(maps.Values(r.asked)), func(asked *request) bool {
			_, found := slices.BinarySearch(asked.entries, entry)
			return found && !asked.noRoom
		})
	}
}

func (r *Register) sync(ctx context.Context) (settled bool, err error) {
	before := r.mirror.state()
	settled, err = r.mirror.sync(ctx, r.enforcer.place, r.next)
	after := r.mirror.state()

	var due []object.AppKey
	r.mu.Lock()
	lifted := len(before.versions) == 0
	// After a failure the write may have arrived all the same, and the next read tells.
	if err == nil || errors.Is(err, errUnbound) {
		lifted = lifted || !after.latest().entries.IsSuperset(r.inDoubt)
		r.inDoubt = nil
	}
	for key, asked := range r.asked {
		stored := after.latest().of(key)
		missing := !sets.New(stored...).HasAll(asked.entries...)
		if asked.waiting && (!missing || asked.noRoom && !asked.toldNoRoom) || before.problem != after.problem && len(asked.entries) > 0 && (asked.waiting || errors.Is(err, errUnbound)) {
			due, asked.toldNoRoom = append(due, key), asked.noRoom
			asked.waiting = asked.waiting && missing
		}
		if len(asked.entries)+len(stored) == 0 && len(after.versions) > 0 {
			delete(r.asked, key)
		}
	}
	// Entries that no pass has asked for, as after a restore of etcd, go only if their app has one.
	for name, entries := range after.latest().Apps {
		if key := appKey(name); r.asked[key] == nil && entries != before.latest().Apps[name] {
			due = append(due, key)
		}
	}
	idle := len(r.asked) == 0
	r.mu.Unlock()
	slices.SortFunc(due, object.CompareAppKeys)
	r.enforcer.place.Registered(due)
	for _, v := range before.versions {
		lifted = lifted || !slices.ContainsFunc(after.versions, func(w version[register]) bool { return w.content.entries.IsSuperset(v.content.entries) })
	}
	if lifted && len(after.versions) > 0 {
		r.enforcer.place.Changed(true)
	}
	if idle && errors.Is(err, errUnbound) {
		err = nil
	}
	return settled, err
}

// next lays this shard's requests over what is stored. An entry that is there keeps its place, and new ones get what room is left.
func (r *Register) next(stored register) register {
	r.mu.Lock()
	defer r.mu.Unlock()
	apps, resources := map[string][]string{}, sets.New(stored.Resources...)
	entries, nameBytes, inNamespace := 0, 0, map[string]int{}
	add := func(key object.AppKey, entry string) {
		if len(apps[key.String()]) == 0 {
			nameBytes += nameCost(key)
		}
		apps[key.String()] = append(apps[key.String()], entry)
		entries++
		inNamespace[key.Namespace]++
	}
	for name := range stored.Apps {
		key := appKey(name)
		for _, entry := range stored.of(key) {
			if asked := r.asked[key]; asked == nil || slices.Contains(asked.entries, entry) {
				add(key, entry)
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.asked), object.CompareAppKeys) {
		asked, there := r.asked[key], sets.New(apps[key.String()]...)
		asked.noRoom = false
		resources.Insert(asked.resources...)
		for _, entry := range asked.entries {
			switch {
			case there.Has(entry):
			case entries >= mostEntries || inNamespace[key.Namespace] >= mostEntriesInNamespace || nameBytes+nameCost(key) > mostNameBytes:
				asked.noRoom = true
			default:
				add(key, entry)
			}
		}
	}
	next := guard.Register{Apps: map[string]string{}, Resources: sets.List(resources)}
	for name, all := range apps {
		next.Apps[name] = strings.Join(slices.Sorted(slices.Values(all)), " ")
	}
	version := newVersion(next)
	r.inDoubt = r.inDoubt.Union(version.entries)
	return version
}

// nameCost is what an app takes up in the register's JSON, apart from its entries.
func nameCost(key object.AppKey) int { return len(key.String()) + len(`"":"",`) }
