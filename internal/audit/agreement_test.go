package audit_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// TestTheAuditNamesEachClaimThatAPreviewLoses gives one claim a random mark, maker and owner,
// beside a release that may have its Namespace.
func TestTheAuditNamesEachClaimThatAPreviewLoses(t *testing.T) {
	losses := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := sandbox.New(t)
		base := []string{sandbox.Config()}
		if random.IntN(3) == 0 {
			base = append(base, "{apiVersion: v1, kind: Namespace, metadata: {name: data}}")
		}
		s.Install("base", base...)
		if len(base) > 1 {
			s = s.In("data")
		}
		claim := [][]string{nil, {sandbox.HelmKeep}, {"annotations: {keeper.dev/keep: 'true'}"}}[random.IntN(3)]
		if random.IntN(2) == 0 {
			s.Install("db", sandbox.Claim(claim...))
		} else {
			s.Create(sandbox.Claim(claim...))
		}
		if len(base) == 1 && random.IntN(2) == 0 {
			s.Own("configmap/config", "pvc/data")
		}

		inv, err := inventory.Take(t.Context(), s.Connect(), "", (*terminal.Progress)(nil))
		s.Check(err)
		found := audit.Run(t.Context(), inv)
		for _, each := range inv.Apps {
			if !each.Exists() {
				continue
			}
			foreseen, err := preview.OfApp(t.Context(), s.Connect(), each.Key, nil)
			s.Check(err)
			for _, loss := range foreseen.DataLoss {
				losses++
				if !slices.ContainsFunc(found, func(f audit.Finding) bool { return strings.Contains(f.Message, loss.String()) }) {
					t.Errorf("seed %d: the removal of %s loses %s, and the audit finds only %+v", seed, each.Key.Title(), loss.Ref, found)
				}
			}
		}
	}
	if losses < 20 {
		t.Errorf("only %d scenes lose a claim", losses)
	}
}
