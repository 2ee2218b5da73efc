package trash

// Tally is what one TrashPolicy covers and holds.
type Tally struct {
	// Selected counts the volumes in use that the policy is about, and Covered those of them to which it gives time.
	Selected, Covered int
	// Outlasted counts those that get more time from another policy.
	Outlasted int
	Trashed   int
	Bytes     int64
}

// Tallies has one for each policy, by its name.
func (c *Cluster) Tallies(rules Rules) map[string]Tally {
	tallies := map[string]Tally{}
	if len(c.Policies) == 0 {
		return tallies
	}
	for _, v := range c.Volumes {
		switch stage := c.Stage(v); {
		case stage == Trashed:
			name := v.LastNote().Policy
			t := tallies[name]
			t.Trashed, t.Bytes = t.Trashed+1, t.Bytes+v.Bytes
			tallies[name] = t
		case stage == InUse && v.Policy == Delete:
			c.tallyInUse(tallies, rules, v)
		}
	}
	return tallies
}

func (c *Cluster) tallyInUse(tallies map[string]Tally, rules Rules, v *Volume) {
	claim, namespace := c.claimOf(v)
	longest, why := rules.WaitFor(c.Vocabulary, v, claim, namespace)
	if why != "" && why != ByPolicy {
		return
	}
	for _, p := range rules.Policies {
		if !p.Selects(v, namespace) {
			continue
		}
		t, own := tallies[p.Name], p.waitFor(v, claim)
		if t.Selected++; !own.None() {
			t.Covered++
		}
		if longest.Seconds > own.Seconds {
			t.Outlasted++
		}
		tallies[p.Name] = t
	}
}

// About reports whether a policy may be about a volume.
func (c *Cluster) About(p Policy, v *Volume) bool {
	_, namespace := c.claimOf(v)
	return p.Selects(v, namespace)
}
