package controller

import (
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
)

// These steps change what the one policy of a sequence selects.

const keptWithoutLabel = "keep that had to outlast its Namespace's label"

func (m *model) policyName() string {
	if m.clusterWide {
		return "clusterkeeppolicy/model"
	}
	return "keeppolicy/model"
}

// useClusterPolicy labels the Namespace and writes the policy, which must not exist yet.
func (q *sequence) useClusterPolicy(naming *thing) {
	q.clusterWide = true
	q.toggleLabel()
	q.togglePolicy(naming)
}

// togglePolicy creates, edits or deletes the policy.
func (q *sequence) togglePolicy(toggled *thing) {
	toggled.named, toggled.askedFor = !toggled.named, true
	q.updateSelected(toggled)
	var keep []string
	for _, o := range q.objects {
		if o.named {
			keep = append(keep, "{name: "+o.name+"}")
		}
	}
	if len(keep) == 0 {
		q.Check(q.Delete(q.policyName()))
		return
	}
	kind, spec := "KeepPolicy", "keep: ["+strings.Join(keep, ", ")+"]"
	if q.clusterWide {
		kind, spec = "ClusterKeepPolicy", spec+", namespaceSelector: {matchLabels: {environment: production}}"
	}
	q.Apply("kubectl", "{apiVersion: "+v1alpha1.GroupVersion.String()+", kind: "+kind+", metadata: {name: model}, spec: {"+spec+"}}")
}

// toggleLabel takes the Namespace out of the policy's reach, as Fleet's namespaceLabels does, or brings it back.
func (q *sequence) toggleLabel() {
	change := "environment=production"
	if q.labelled {
		if q.chance(50) {
			q.settle()
		}
		change = "environment-"
		q.loseTheRule()
	}
	q.labelled = !q.labelled
	q.Label("namespace/"+q.Namespace, change)
	for _, o := range q.objects {
		if !o.named {
			continue
		}
		o.askedFor = true
		if q.updateSelected(o); !q.labelled && o.keptForPolicy {
			q.tally[keptWithoutLabel]++
		}
	}
}

// loseTheRule is for a step that takes the Namespace from under the policy's rule at once. Only the keeps that Keeper has stored outlast that.
func (q *sequence) loseTheRule() {
	for _, o := range q.objects {
		if !o.policyKeepStored {
			o.endPolicyKeep()
		}
	}
}

func (q *sequence) updateSelected(o *thing) {
	if o.selected = o.named && (q.labelled || !q.clusterWide); !o.selected && q.installed() {
		q.beginLapse(o)
	}
}
