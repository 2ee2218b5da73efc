package core

// WakeUp asks a tool to reconcile an object, by a change of one of its annotations.
type WakeUp struct {
	Object     *Object
	Key, Value string
	// Message is that of the event.
	Message string
}

func (p *planner) wakeUp() (actions []Action) {
	for _, w := range p.Parent.WakeUps {
		patch := Patch{Object: w.Object, Purpose: PurposeNudge, Manager: TagManager, message: w.Message}
		patch.set(field{key: w.Key}, w.Value)
		actions = append(actions, patch)
	}
	return actions
}
