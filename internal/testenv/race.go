package testenv

import (
	"errors"
	"fmt"
	"path/filepath"
)

// raceSettings sends the race detector's reports to files. An exit code would not tell
// of a race in a program that a test kills, or expects to fail.
func (c *Cluster) raceSettings() string {
	return fmt.Sprintf("GORACE=log_path=%q atexit_sleep_ms=0", c.path("logs", "race"))
}

// races returns what the race detector has reported in any of the cluster's commands.
func (c *Cluster) races() error {
	reports, err := filepath.Glob(c.path("logs", "race.*"))
	for _, report := range reports {
		err = errors.Join(err, fmt.Errorf("a program has a data race:\n%s", readLog(report)))
	}
	return err
}
