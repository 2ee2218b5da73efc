package world

import (
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/helm/record"
)

// Uninstalled waits until an uninstall has ended, and reports whether it has left the release's history.
func (s *Story) Uninstalled(release string) (history bool) {
	s.Helper()
	s.Eventually(func() error {
		newest := strconv.Itoa(s.Revision(release))
		records := s.Records(release)
		history = slices.ContainsFunc(records, func(r metav1.PartialObjectMetadata) bool {
			return r.Labels["version"] == newest && r.Labels["status"] == record.StatusUninstalled
		})
		if !history && len(records) > 0 {
			return fmt.Errorf("release %s is not uninstalled", release)
		}
		return nil
	})
	return history
}

// Finished waits until an uninstall that may have been refused has ended, and removes the history that Keeper leaves then.
func (h Helm) Finished(release string) {
	h.Helper()
	if h.Uninstalled(release) {
		h.Do("uninstall", release).OK()
	}
	h.NoRecords(release)
}
