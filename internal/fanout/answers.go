package fanout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/phrase"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 8

// Result is what a command has found in one cluster.
type Result interface {
	// Brief sums it up for a cell of a table.
	Brief() string
	// Scope says which part of the cluster it is about. Only the results of one scope can repeat each other.
	Scope() string
	// Incomplete is nil if all could be read that it depends on.
	Incomplete() error
}

// AbsentError is the answer of a cluster that lacks what was asked about. That is a failure only if all do.
type AbsentError struct{ Err error }

func (e AbsentError) Error() string { return e.Err.Error() }

// Status is how one context has answered. It is also part of the commands' JSON.
type Status struct {
	Context    string `json:"context"`
	Protection `json:",inline"`
	// SameAs names another context of the same cluster.
	SameAs string `json:"sameAs,omitempty"`
	// Absent says what the cluster lacks, and Error why there is no answer.
	Absent string `json:"absent,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Answer is a Status with its result.
type Answer[T Result] struct {
	Status `json:",inline"`
	// Result is absent if the cluster gave none, or if that of SameAs stands for it.
	Result T `json:"result,omitzero"`

	hasResult bool
	identity  identity
}

// Answers are those of all the contexts of a command.
type Answers[T Result] []Answer[T]

// Gather makes answers of replies, so that no cluster's result counts twice.
func Gather[T Result](replies []Reply[T]) Answers[T] {
	answers := make(Answers[T], len(replies))
	for i, reply := range replies {
		a := &answers[i]
		a.Context, a.Protection, a.identity = reply.Name, reply.protection, reply.identity
		InContext(a.Context, &a.Why)
		if _, absent := errors.AsType[AbsentError](reply.Err); absent {
			a.Absent = reply.Err.Error()
		} else if reply.Err != nil {
			a.Error = reply.Err.Error()
		} else {
			a.Result, a.hasResult = reply.Value, true
		}
	}
	// Of the contexts of one cluster, the first of those that see the most stands for the others.
	best := make([]*Answer[T], len(answers))
	for i := range answers {
		best[i] = &answers[i]
	}
	slices.SortStableFunc(best, func(a, b *Answer[T]) int { return b.sight() - a.sight() })
	for i, a := range best {
		for _, other := range best[:i] {
			a.mergeInto(other)
		}
	}
	return answers
}

// sight ranks an answer by how much of its cluster it shows.
func (a *Answer[T]) sight() int {
	switch {
	case !a.hasResult:
		return 0
	case a.Result.Incomplete() != nil:
		return 1
	}
	return 2
}

// mergeInto notes that the other context has the same cluster, if so, and drops a result that repeats the other's.
func (a *Answer[T]) mergeInto(other *Answer[T]) {
	if !a.identity.same(other.identity) || other.SameAs != "" && !other.hasResult {
		return
	}
	if a.hasResult && other.hasResult && a.Result.Scope() == other.Result.Scope() {
		// A cluster that was restored from another's etcd has its UIDs. Two whole answers that differ give that away.
		if a.Result.Incomplete() == nil && (a.Result.Brief() != other.Result.Brief() || a.contradicts(other.Protection)) {
			return
		}
		var none T
		a.Result, a.hasResult = none, false
	}
	if a.SameAs == "" {
		a.SameAs = other.Context
	}
}

func (p Protection) contradicts(other Protection) bool {
	return p.Protected != other.Protected && p.Protected != ProtectedUnknown && other.Protected != ProtectedUnknown
}

// WithResults lists the answers that count for tables and totals.
func (as Answers[T]) WithResults() Answers[T] {
	return slices.DeleteFunc(slices.Clone(as), func(a Answer[T]) bool { return !a.hasResult })
}

// Err is nil if every context has answered, and not all lack what was asked about.
func (as Answers[T]) Err() error {
	failed := as.names(func(a Answer[T]) bool { return a.Error != "" })
	switch {
	case len(failed) > 0:
		return fmt.Errorf("the result is incomplete: there is no answer from %s", phrase.Some(failed, mostNamed))
	case len(as) > 0 && len(as.WithResults()) == 0:
		return AbsentError{fmt.Errorf("none of the clusters has what was asked for. In %s, %s", as[0].Context, as[0].Absent)}
	}
	return nil
}

// Incomplete is nil if all could be read in the clusters that have answered.
func (as Answers[T]) Incomplete() error {
	partial := as.names(func(a Answer[T]) bool { return a.sight() == 1 })
	if len(partial) == 0 {
		return nil
	}
	return fmt.Errorf("the result is incomplete: not all could be read in %s", phrase.Some(partial, mostNamed))
}

func (as Answers[T]) names(test func(Answer[T]) bool) (names []string) {
	for _, a := range as {
		if test(a) {
			names = append(names, a.Context)
		}
	}
	return names
}

// Tally counts clusters, not contexts. It is also part of the commands' JSON.
type Tally struct {
	Clusters int `json:"clusters"`
	// Protected counts them by that value. Unanswered counts the contexts that have an error.
	Protected  map[Protected]int `json:"protected"`
	Unanswered int               `json:"unanswered"`
	// Complete is true if every context has answered, and all could be read.
	Complete bool `json:"complete"`
}

// Tally counts the answers.
func (as Answers[T]) Tally() Tally {
	t := Tally{Protected: map[Protected]int{ProtectedYes: 0, ProtectedPartly: 0, ProtectedNo: 0, ProtectedUnknown: 0}}
	for _, a := range as {
		if a.Error != "" {
			t.Unanswered++
		}
		if a.SameAs == "" {
			t.Clusters++
			t.Protected[a.Protected]++
		}
	}
	t.Complete = t.Unanswered == 0 && as.Incomplete() == nil
	return t
}

// String gives "3 clusters: 2 protected, 1 not protected."
func (t Tally) String() string {
	parts := []string{fmt.Sprintf("%d protected", t.Protected[ProtectedYes])}
	for _, part := range []struct {
		value Protected
		says  string
	}{{ProtectedPartly, "partly protected"}, {ProtectedNo, "not protected"}, {ProtectedUnknown, "unknown"}} {
		if n := t.Protected[part.value]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, part.says))
		}
	}
	return phrase.Count(t.Clusters, "cluster") + ": " + strings.Join(parts, ", ") + "."
}
