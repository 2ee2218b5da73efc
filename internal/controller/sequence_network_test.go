package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/internal/cluster/memory"
)

// network is what lies between Keeper and the API server. Keeper's requests wait here until the sequence picks one,
// and it picks only when every goroutine waits. So the dice decide the order of things, and Go's scheduler does not.
type network struct {
	mu      sync.Mutex
	waiting []*call
	// trouble lasts until the sequence has to wait for Keeper. Then calm also stops the faults that strike by chance.
	trouble trouble
	calm    bool
	// groupIsDown is true while an aggregated API does not answer discovery. Unlike a trouble, that goes on while Keeper rests.
	groupIsDown bool
	// outageEnds is when an outage ends by itself, and statusRetryAt when Keeper will have tried a policy's status again.
	outageEnds, statusRetryAt time.Time
	// writes counts the requests to write, whatever has become of them.
	writes int
}

// call is a request that waits.
type call struct {
	memory.Request
	// name says who asks for what.
	name string
	fate chan fate
}

// fate is what becomes of a call: whether the API server gets it, and which error the caller gets in place of the answer.
type fate struct {
	arrives bool
	err     error
}

// trouble is a fault that lasts.
type trouble string

const (
	refusedPatches    trouble = "refused patches"
	refusedVolumes    trouble = "refused writes of volumes"
	refusedRecords    trouble = "refused writes of records"
	refusedRetentions trouble = "refused writes of Retentions"
	lasting404s       trouble = "lasting 404s"
	failedLists       trouble = "failed lists"
	outage            trouble = "an outage"
	// A slow write arrives when the trouble ends, long after it was planned.
	slowPatches    trouble = "slow patches"
	slowRecords    trouble = "slow writes of records"
	slowRetentions trouble = "slow writes of Retentions"
	// The watch of one resource can also fall behind, with no error to show it.
	stuckSecrets           trouble = "secrets (metadata)"
	stuckConfigMaps        trouble = "configmaps (metadata)"
	stuckRetentions        trouble = "retentions"
	stuckPolicies          trouble = "keeppolicies"
	stuckClusterPolicies   trouble = "clusterkeeppolicies"
	stuckNamespaces        trouble = "namespaces (metadata)"
	stuckAdmissionPolicies trouble = "validatingadmissionpolicies (metadata)"
)

// The faults that strike by chance.
const failedRead, failedWrite, conflict, lostAnswer = "failed read", "failed write", "false conflict", "write whose answer was lost"

var (
	errFault  = errors.New("the test says so")
	errFailed = apierrors.NewInternalError(errFault)
)

// failure returns nil for a request that the trouble spares. Only an outage hits the status of policies, which has to tell of the others.
func (t trouble) failure(r memory.Request) error {
	switch {
	case t == outage, t == failedLists && r.Verb == memory.VerbList && r.Namespace != "":
		return errFailed
	case t.hits(r, refusedPatches, refusedRecords, refusedRetentions), t == refusedVolumes && r.Writes() && r.Resource.Resource == "persistentvolumes":
		return apierrors.NewForbidden(schema.GroupResource{}, "", errFault)
	case t.hits(r, lasting404s, lasting404s, lasting404s):
		return apierrors.NewNotFound(schema.GroupResource{}, "")
	}
	return nil
}

func (t trouble) delays(c *call) bool {
	return t.hits(c.Request, slowPatches, slowRecords, slowRetentions)
}

// hits reports whether the request is a write, and the trouble is the one that is given for its sort.
func (t trouble) hits(r memory.Request, ofObjects, ofRecords, ofRetentions trouble) bool {
	switch {
	case !r.Writes() || aboutKeepPolicy(r) || r.Resource.Resource == "trashpolicies":
		return false
	case r.Resource.Resource == "retentions":
		return t == ofRetentions
	case strings.HasPrefix(r.Name, "sh.helm.release."):
		return t == ofRecords
	}
	return t == ofObjects
}

func aboutKeepPolicy(r memory.Request) bool {
	return r.Resource.Resource == "keeppolicies" || r.Resource.Resource == "clusterkeeppolicies"
}

// callerKey, in a context, names a pass or a command.
type callerKey struct{}

// meddler connects a program that lives as long as the context. Requests that start watches, and the
// lists of a scan, do not wait: there are many, and their order makes no difference.
func (n *network) meddler(life context.Context) memory.Meddler {
	return func(ctx context.Context, r memory.Request, send func() error) error {
		caller, named := ctx.Value(callerKey{}).(string)
		n.mu.Lock()
		if !r.Writes() && (!named || r.Verb == memory.VerbList && r.Selector == "") {
			err, groupIsDown := cmp.Or(life.Err(), n.trouble.failure(r)), n.groupIsDown
			n.mu.Unlock()
			if err != nil {
				return err
			}
			if groupIsDown && r.Verb == memory.VerbDiscover {
				return cmp.Or(send(), errGroupIsDown)
			}
			return send()
		}
		c := &call{Request: r, name: cmp.Or(caller, "the controller") + ": " + r.String(), fate: make(chan fate, 1)}
		n.waiting = append(n.waiting, c)
		n.mu.Unlock()
		var f fate
		select {
		case f = <-c.fate:
		case <-life.Done():
			n.remove(c)
			return life.Err()
		}
		if f.arrives {
			return cmp.Or(f.err, send())
		}
		return f.err
	}
}

// answerable lists, in order, the calls that no trouble delays.
func (n *network) answerable() []*call {
	n.mu.Lock()
	defer n.mu.Unlock()
	calls := slices.DeleteFunc(slices.Clone(n.waiting), n.trouble.delays)
	slices.SortFunc(calls, func(a, b *call) int { return cmp.Compare(a.name, b.name) })
	return calls
}

func (n *network) remove(c *call) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting = slices.DeleteFunc(n.waiting, func(other *call) bool { return other == c })
}

func (n *network) afflict(t trouble) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.trouble = t
}

// move lets one thing happen: a request is answered, a pass begins, or a watch tells of a change. It returns false if nothing can.
func (q *sequence) move() bool {
	synctest.Wait()
	calls, keys := q.answerable(), q.keeper.ready()
	watches := slices.DeleteFunc(q.Server.Lagging(), func(w *memory.Watch) bool { return trouble(w.String()) == q.trouble })
	if len(watches) > 0 && q.chance(75) {
		keys = nil // watches are mostly quicker than the work queue
	}
	choices := len(calls) + len(keys) + len(watches)
	if choices == 0 {
		return false
	}
	switch n := q.dice.IntN(choices); {
	case n < len(calls):
		q.answer(calls[n])
	case n < len(calls)+len(keys):
		q.note("    a pass begins for " + keys[n-len(calls)].String())
		q.tally["pass"]++
		q.keeper.begin(q, keys[n-len(calls)])
	default:
		w := watches[n-len(calls)-len(keys)]
		q.note("    the watch of " + w.String() + " tells of a change")
		w.Advance()
	}
	synctest.Wait()
	return true
}

func (q *sequence) answer(c *call) {
	f, fault, policyStatus := fate{arrives: true}, "", aboutKeepPolicy(c.Request)
	switch throw, lasting := q.dice.IntN(100), q.trouble.failure(c.Request); {
	case lasting != nil:
		f, fault = fate{err: lasting}, "request that met "+string(q.trouble)
	case q.calm:
	case !c.Writes() && throw < 2:
		f, fault = fate{err: errFailed}, failedRead
	case !c.Writes():
	case throw < 5:
		f, fault = fate{err: errFailed}, failedWrite
	case throw < 10 && !policyStatus: // that would be tried again only with the change that a true conflict comes from
		f, fault = fate{err: apierrors.NewConflict(schema.GroupResource{}, "", errFault)}, conflict
	case throw >= 95:
		f.err, fault = apierrors.NewTimeoutError("the request may have taken effect", 0), lostAnswer
	}
	if c.Writes() {
		q.writes++
	}
	if policyStatus && c.Writes() && f.err != nil {
		q.statusRetryAt = time.Now().Add(statusRetry + statusPace)
	}
	if q.note("    " + c.name); fault != "" {
		q.note("      a " + fault)
		q.tally[fault]++
	}
	q.remove(c)
	c.fate <- f
}

// dawdle lets Keeper work for a while: often not at all, sometimes until it has nothing to do.
func (q *sequence) dawdle() {
	for range oneOf(q, 0, 0, 0, 1, 1, 2, 3) {
		q.work(oneOf(q, 1, 3, 10, 30, 100))
		if q.chance(50) {
			q.sleep(oneOf(q, statusPace, time.Second, grace))
		}
	}
}

func (q *sequence) work(moves int) {
	for moves > 0 && q.move() {
		moves--
	}
}

// sleep moves the clock. The odd nanosecond keeps the test from waking at the same instant as one of Keeper's timers.
func (q *sequence) sleep(length time.Duration) {
	time.Sleep(length + time.Nanosecond)
	synctest.Wait()
	if q.trouble == outage && time.Now().After(q.outageEnds) {
		q.afflict("")
	}
}

// beginOutage breaks the watches. It ends before they would give up on /readyz and retry at random times.
// Goroutines that wake at the same instant would race, so the watches break one by one, and only one pass may wait for them.
func (q *sequence) beginOutage() {
	if q.keeper == nil || q.keeper.blind() != nil {
		return
	}
	q.afflict("")
	for moved := true; moved; {
		moved = q.keeper.passes() > 1 && q.move()
	}
	q.sleep(statusPace) // so that the last answer of /readyz is out of date
	q.afflict(outage)
	q.outageEnds = time.Now().Add(10 * time.Second)
	for _, watch := range q.Server.Watches() {
		watch.Stop()
		q.sleep(0)
	}
}
