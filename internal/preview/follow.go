package preview

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/graph"
)

// follower takes the removals in other clusters that previews tell of, and previews them where it finds them.
type follower struct {
	group *fanout.Group
	// clusters are in the order of the group's members.
	clusters []*InCluster
	// matches has each remote that has been looked for.
	matches map[remoteKey]match
}

// remoteKey is the same for what two contexts of one cluster tell of.
type remoteKey struct {
	parent object.Ref
	uid    types.UID
}

func keyOf(r cascade.Remote) remoteKey { return remoteKey{r.Remark.Ref, r.UID} }

// match has the contexts with the best evidence for a remote.
type match struct {
	evidence cascade.Evidence
	contexts []string
	// elsewhere is true if the evidence is full, but none of the contexts is known to have the parent's address.
	elsewhere bool
}

// search is one cluster's evidence for some remotes, and the reader that has been filled for it.
type search struct {
	evidence []cascade.Evidence
	gaps     []cascade.Gap
	reader   *graph.Reader
	address  cascade.Address
}

func reachesOthers(p Preview) bool {
	return slices.ContainsFunc(p.Unpredictable, func(remark cascade.Remark) bool { return remark.OtherCluster })
}

// followNew follows the remotes that have not been looked for, and reports whether there were any. What it finds may have more.
func (f *follower) followNew() bool {
	remotes := f.newRemotes()
	if len(remotes) == 0 {
		return false
	}
	searches := fanout.Ask(f.group, func(ctx context.Context, _ string, c fanout.Connection) (search, error) {
		reader := newReader(ctx, c.Client, "", nil)
		return graph.Ask(ctx, reader, func(g *cascade.Graph) search {
			evidence, gaps := g.Search(remotes)
			return search{evidence, gaps, reader, c.Address}
		}), nil
	})
	readers, due := map[string]*graph.Reader{}, map[string][]cascade.Remote{}
	for i, s := range searches {
		readers[s.Name], f.clusters[i].searchGaps = s.Value.reader, append(f.clusters[i].searchGaps, s.Value.gaps...)
	}
	addresses := f.addressesOf(remotes)
	for i, remote := range remotes {
		best := bestMatch(searches, i)
		if best.evidence == cascade.FullEvidence && remote.Address != nil {
			best = best.at(addresses[keyOf(remote)], searches)
		}
		f.matches[keyOf(remote)] = best
		for _, name := range best.contexts {
			due[name] = append(due[name], remote)
		}
	}
	for i, reply := range fanout.Ask(f.group, func(ctx context.Context, name string, _ fanout.Connection) (*cascade.Result, error) {
		if len(due[name]) == 0 {
			return nil, nil
		}
		return graph.Ask(ctx, readers[name], func(g *cascade.Graph) *cascade.Result { return g.Follow(name, due[name]) }), nil
	}) {
		if c := f.clusters[i]; reply.Err != nil {
			c.err, c.lost = reply.Err, true
		} else if reply.Value != nil {
			c.Previews = append(c.Previews, Preview{Result: reply.Value, followed: true})
		}
	}
	return true
}

func (f *follower) newRemotes() (remotes []cascade.Remote) {
	for _, c := range f.clusters {
		for _, p := range c.Previews {
			for _, remote := range p.Remotes {
				if _, known := f.matches[keyOf(remote)]; !known {
					remotes, f.matches[keyOf(remote)] = append(remotes, remote), match{}
				}
			}
		}
	}
	return remotes
}

// addressesOf asks each cluster for the addresses of the remotes that it has told of.
func (f *follower) addressesOf(remotes []cascade.Remote) map[remoteKey]cascade.Address {
	due := map[string][]cascade.Remote{}
	for _, c := range f.clusters {
		for _, p := range c.Previews {
			due[c.context] = append(due[c.context], slices.DeleteFunc(slices.Clone(p.Remotes), func(own cascade.Remote) bool {
				return own.Address == nil || !slices.ContainsFunc(remotes, func(r cascade.Remote) bool { return keyOf(r) == keyOf(own) })
			})...)
		}
	}
	all := map[remoteKey]cascade.Address{}
	for _, reply := range fanout.Ask(f.group, func(ctx context.Context, name string, c fanout.Connection) (addresses []cascade.Address, _ error) {
		for _, remote := range due[name] {
			addresses = append(addresses, remote.Address(ctx, source{Cluster: c.Client}))
		}
		return addresses, nil
	}) {
		for i, address := range reply.Value {
			if key := keyOf(due[reply.Name][i]); all[key].Server == "" {
				all[key] = address
			}
		}
	}
	return all
}

// at narrows a match to the contexts that have the address, if there are any.
func (m match) at(address cascade.Address, searches []fanout.Reply[search]) match {
	var there []string
	for _, s := range searches {
		if slices.Contains(m.contexts, s.Name) && address.Same(s.Value.address) {
			there = append(there, s.Name)
		}
	}
	if m.elsewhere = len(there) == 0; !m.elsewhere {
		m.contexts = there
	}
	return m
}

// bestMatch takes every context that fits equally well. Where two clusters do, showing both hides nothing.
func bestMatch(searches []fanout.Reply[search], remote int) (best match) {
	for _, s := range searches {
		if s.Err != nil {
			continue
		}
		switch evidence := s.Value.evidence[remote]; {
		case evidence > best.evidence:
			best = match{evidence: evidence, contexts: []string{s.Name}}
		case evidence == best.evidence && evidence != cascade.NoEvidence:
			best.contexts = append(best.contexts, s.Name)
		}
	}
	return best
}

// conclude takes the remarks on what has been followed out of the previews, and lists the rest.
func (f *follower) conclude() []Unseen {
	unseen := []Unseen{}
	for _, c := range f.clusters {
		for _, p := range c.Previews {
			p.Unpredictable = slices.DeleteFunc(p.Unpredictable, func(remark cascade.Remark) bool {
				if !remark.OtherCluster {
					return false
				}
				u, followed := f.judge(p, remark)
				if u.Context = c.context; !followed {
					unseen = append(unseen, u)
				}
				return followed
			})
		}
	}
	return unseen
}

// judge notes in the tree where a remark was followed to, or else says why it was not.
func (f *follower) judge(p Preview, remark cascade.Remark) (u Unseen, followed bool) {
	i := slices.IndexFunc(p.Remotes, func(r cascade.Remote) bool { return r.Remark == remark })
	if i < 0 {
		return Unseen{Parent: remark.Ref, Cluster: "its target cluster", Why: "Only a deletion is followed into another cluster, and this is a change of what it applies."}, false
	}
	u = Unseen{Parent: remark.Ref, Cluster: p.Remotes[i].Cluster, Why: "None of the contexts that have answered is that cluster."}
	best := f.matches[keyOf(p.Remotes[i])]
	contexts := slices.DeleteFunc(slices.Clone(best.contexts), func(name string) bool {
		return slices.ContainsFunc(f.clusters, func(c *InCluster) bool { return c.context == name && c.lost })
	})
	switch {
	case len(contexts) == 0:
		return u, false
	case best.elsewhere:
		u.Why = "Context " + strings.Join(contexts, " and ") + " has all its objects, and is shown. But it is not known to have the address that the parent uses, " +
			"so it may be a copy, or a cluster that the parent has left."
		return u, false
	case best.evidence != cascade.FullEvidence:
		u.Why = "Context " + strings.Join(contexts, " and ") + " has signs of it, and is shown. But not all is there as the parent has it, so that may be another cluster."
		return u, false
	}
	p.Target.Each(func(n *cascade.Node) {
		if n.Ref == remark.Ref {
			n.Cause += "; followed into context " + strings.Join(contexts, " and ")
		}
	})
	return u, true
}
