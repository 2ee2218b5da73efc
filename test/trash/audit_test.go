package trash

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/world"
)

// holdRefusals reads, from the API server's own metrics, the series that the alert KeeperVolumesWaiting names.
func holdRefusals(s *world.Story) (total float64) {
	s.Helper()
	alerts, err := os.ReadFile("../../config/monitoring/alerts.yaml")
	s.Check(err)
	selector := regexp.MustCompile(`(apiserver_\w+)\{(.*?)\}`).FindStringSubmatch(string(alerts))
	if selector == nil {
		s.Fatal("no alert uses a metric of the API server")
	}
	for _, series := range regexp.MustCompile(`(?m)^`+selector[1]+`\{(.*)\} (.*)$`).FindAllStringSubmatch(s.Kubectl("get", "--raw", "/metrics").OK(), -1) {
		selected := true
		for label := range strings.SplitSeq(selector[2], ",") {
			selected = selected && strings.Contains(","+series[1]+",", ","+label+",")
		}
		value, err := strconv.ParseFloat(series[2], 64)
		if s.Check(err); selected {
			total += value
		}
	}
	return total
}

// It stops the shared controller, so it runs beside no other test.
func TestAVolumeThatWaitsForKeeperShowsInTheAuditAndInTheAPIServersMetrics(t *testing.T) {
	s := worlds.Kept.Story(t)
	disk := s.NewDisk("data", "")
	disk.Annotated(trash.NoteKey)
	s.Contains(s.Keeper("audit").OK(), "0 problems and 0 notes")

	s.StopKeeper()
	before := holdRefusals(s)
	s.On(disk.Claim, "delete").OK()
	s.Eventually(func() error {
		if holdRefusals(s) <= before {
			return fmt.Errorf("the API server still counts %v refusals", before)
		}
		return nil
	})
	ran := s.Keeper("audit")
	if s.Contains(ran.Stdout, "problem: VolumeHeld", s.NS+"/data"); ran.Code != 2 {
		s.Errorf("the audit exits %d", ran.Code)
	}

	s.StartKeeper()
	disk.Trashed()
	s.Contains(s.Keeper("audit").OK(), "0 problems and 0 notes")
}
