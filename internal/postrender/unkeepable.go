package postrender

import (
	"fmt"

	"keeper.dev/keeper/core/object"
)

// Helm's keep stops only Helm's uninstall and upgrade. These claims go in other ways.

// checkTemplates fails if a StatefulSet would have a wanted claim deleted.
func (c chooser) checkTemplates() error {
	for _, o := range c.objects {
		t := o.template
		if t == nil || o.verdict != keep {
			continue
		}
		setting := "whenScaled"
		if t.goesWhenDeleted && t.of.verdict != keep {
			setting = "whenDeleted"
		} else if !t.goesWhenScaled {
			continue
		}
		return fmt.Errorf(`%s cannot be kept, because %s says %s: Delete. Set that to Retain in its persistentVolumeClaimRetentionPolicy, or give the claim template %s: "false"`,
			c.describe(o), c.describe(t.of), setting, object.KeepKey)
	}
	return nil
}

// checkHook fails for a wanted claim that is a hook. Only Helm 4 and `helm template` show hooks to the filter.
func (c chooser) checkHook(o *rendered, selections []selection) error {
	if !o.metadata().IsLastingHook() {
		return nil
	}
	if v, _ := decide(o, c.markers, selections); v != keep {
		return nil
	}
	return fmt.Errorf(`%s cannot be kept, because it is a hook, which Helm replaces whatever its policy. Point the chart at a claim of your own, with a value such as existingClaim, or give the claim %s: "false"`,
		c.describe(o), object.KeepKey)
}
