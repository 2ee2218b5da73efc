package preview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/fanout"
)

// Across is one preview over several clusters. It is also the JSON of `keeper preview --contexts`.
type Across struct {
	Summary  Totals                     `json:"summary"`
	Clusters fanout.Answers[*InCluster] `json:"clusters"`
	Unseen   []Unseen                   `json:"unseen"`

	// whole has the lists of all the clusters in one.
	whole Preview
}

// Totals count each cluster once.
type Totals struct {
	fanout.Tally    `json:",inline"`
	cascade.Summary `json:",inline"`
}

// Unseen is a cluster that the deletion or the change reaches, and the preview does not.
type Unseen struct {
	// Cluster is what the parent calls it. Context is the one that has the parent.
	Cluster string     `json:"cluster"`
	Context string     `json:"context"`
	Parent  object.Ref `json:"parent"`
	Why     string     `json:"why"`
}

// InCluster is what happens in one cluster.
type InCluster struct {
	// Summary counts each object once.
	Summary cascade.Summary `json:"summary"`
	// Previews has that of the target, if the cluster has it, and then those of what reaches it from others.
	Previews []Preview `json:"previews"`
	// Unread says why there may be more previews.
	Unread []string `json:"unread,omitempty"`

	context string
	losses  []cascade.Loss
	// err is why the target could not be previewed here, and lost is true if the cluster has stopped answering.
	err  error
	lost bool
	// searchGaps are what could not be read in the search for other clusters' parents.
	searchGaps []cascade.Gap
}

// finish sums the previews up, and returns the error that stands for the cluster, if any.
func (c *InCluster) finish(anyRemotes, anyUnseen bool) error {
	switch absent := isAbsent(c.err); {
	case c.lost, c.err != nil && len(c.Previews) == 0 && (!absent || !anyRemotes):
		return c.err
	case c.err != nil && !absent:
		c.Unread = append(c.Unread, c.err.Error()+".")
	}
	if anyUnseen {
		c.Unread = append(c.Unread, describeGaps(c.searchGaps)...)
	}
	fates := map[object.Ref]*cascade.Node{}
	for _, p := range c.Previews {
		nameContext(p.Result, c.context)
		p.Target.Each(func(n *cascade.Node) {
			if known := fates[n.Ref]; known == nil || slices.Index(cascade.Gravity, n.Fate) > slices.Index(cascade.Gravity, known.Fate) {
				fates[n.Ref] = n
			}
		})
		for _, loss := range p.DataLoss {
			if !slices.ContainsFunc(c.losses, func(known cascade.Loss) bool { return known.Ref == loss.Ref }) {
				c.losses = append(c.losses, loss)
			}
		}
	}
	for _, n := range fates {
		c.Summary.Count(n)
	}
	c.Summary.Measure(c.losses)
	return nil
}

// nameContext makes the commands in a preview name their context, but for those that are meant for another cluster.
func nameContext(r *cascade.Result, name string) {
	for i := range r.DataLoss {
		fanout.InContext(name, &r.DataLoss[i].Command)
	}
	for i := range r.StorageRemovals {
		fanout.InContext(name, &r.StorageRemovals[i].Command)
	}
	for i := range r.IgnoredMarks {
		fanout.InContext(name, &r.IgnoredMarks[i].Command)
	}
	for _, remarks := range [][]cascade.Remark{r.Unmounted, r.Unkept, r.Failures, r.Unbuilt, r.Unpredictable, r.Notes} {
		for i := range remarks {
			if !remarks[i].OtherCluster {
				fanout.InContext(name, &remarks[i].Message, &remarks[i].Command)
			}
		}
	}
}

// Brief implements fanout.Result.
func (c *InCluster) Brief() string {
	switch {
	case len(c.Previews) > 0:
		return describeSummary(c.Summary, c.losses)
	case len(c.Unread) > 0:
		return "cannot tell whether the deletion reaches it"
	}
	return "no sign that the deletion reaches it"
}

func describeSummary(s cascade.Summary, losses []cascade.Loss) string {
	text := counts(&cascade.Result{Summary: s})
	parts := []string{strings.ToLower(strings.TrimSuffix(text, "."))}
	for _, part := range []struct {
		disks []cascade.Disk
		says  string
	}{
		{[]cascade.Disk{cascade.DiskWiped, cascade.DiskAbandoned}, "DESTROYED"},
		{[]cascade.Disk{cascade.DiskTrashed}, "to the trash"},
		{[]cascade.Disk{cascade.DiskUnknown}, "of unknown fate"},
	} {
		if some := slices.DeleteFunc(slices.Clone(losses), func(l cascade.Loss) bool { return !slices.Contains(part.disks, l.Disk) }); len(some) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s) %s", phrase.Count(len(some), "disk"), cmp.Or(cascade.TotalSize(some), "size unknown"), part.says))
		}
	}
	return strings.Join(parts, "; ")
}

// Scope implements fanout.Result. Two contexts of one cluster may have different default namespaces, and so different targets.
func (c *InCluster) Scope() string {
	switch {
	case len(c.Previews) == 0:
		return "nothing"
	case c.Previews[0].followed:
		return "what reaches it"
	}
	return c.Previews[0].Target.String()
}

// Incomplete implements fanout.Result.
func (c *InCluster) Incomplete() error {
	unread := slices.Clone(c.Unread)
	for _, p := range c.Previews {
		unread = append(unread, describeGaps(p.Unread)...)
	}
	if len(unread) == 0 {
		return nil
	}
	return errors.New("not read: " + phrase.Some(unread, 1))
}

func (a *Across) sumUp() {
	a.Summary.Tally, a.whole = a.Clusters.Tally(), Preview{Result: &cascade.Result{}}
	sum, whole := &a.Summary.Summary, a.whole.Result
	for _, answer := range a.Clusters.WithResults() {
		c := answer.Result
		sum.Deleted, sum.Stays = sum.Deleted+c.Summary.Deleted, sum.Stays+c.Summary.Stays
		sum.Refused, sum.Unknown = sum.Refused+c.Summary.Refused, sum.Unknown+c.Summary.Unknown
		whole.DataLoss = append(whole.DataLoss, c.losses...)
		for _, p := range c.Previews {
			a.whole.OfChange = a.whole.OfChange || p.OfChange
			whole.StorageRemovals, whole.IgnoredMarks = append(whole.StorageRemovals, p.StorageRemovals...), append(whole.IgnoredMarks, p.IgnoredMarks...)
			whole.Unmounted, whole.Unkept = append(whole.Unmounted, p.Unmounted...), append(whole.Unkept, p.Unkept...)
			whole.Failures, whole.Unbuilt = append(whole.Failures, p.Failures...), append(whole.Unbuilt, p.Unbuilt...)
			whole.Unpredictable, whole.Unread = append(whole.Unpredictable, p.Unpredictable...), append(whole.Unread, p.Unread...)
		}
	}
	sum.Measure(whole.DataLoss)
	whole.Summary = *sum
	// The parent of an unseen cluster is in each context of its own cluster.
	a.Unseen = slices.DeleteFunc(a.Unseen, func(u Unseen) bool {
		return !slices.ContainsFunc(a.Clusters.WithResults(), func(answer fanout.Answer[*InCluster]) bool { return answer.Context == u.Context })
	})
	a.Summary.Complete = a.Summary.Complete && len(a.Unseen) == 0
	if a.blind() {
		whole.Unread = append(whole.Unread, cascade.Gap{MayHideData: true})
	}
}

// blind is true if a whole preview may be missing.
func (a *Across) blind() bool {
	return a.Clusters.Err() != nil ||
		slices.ContainsFunc(a.Clusters.WithResults(), func(answer fanout.Answer[*InCluster]) bool { return len(answer.Result.Unread) > 0 })
}

// Finds answers a check for all the clusters. What it finds in one counts, whatever the others have said.
func (a *Across) Finds(check Check) (found bool, undecided error) {
	for _, answer := range a.Clusters.WithResults() {
		for _, p := range answer.Result.Previews {
			found, err := p.Finds(check)
			if found {
				return true, nil
			}
			undecided = cmp.Or(undecided, err)
		}
	}
	var unseen []string
	for _, u := range a.Unseen {
		unseen = append(unseen, u.Cluster)
	}
	switch {
	case !slices.Contains(Checks(), check):
		return false, nil
	case len(unseen) > 0:
		return false, fmt.Errorf("the check cannot pass, because it has not seen %s", phrase.Some(slices.Compact(slices.Sorted(slices.Values(unseen))), mostNamed))
	case a.blind():
		return false, errUndecided
	}
	return false, undecided
}
