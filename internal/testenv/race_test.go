//go:build race

package testenv

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestARaceInACommandFailsTheCluster(t *testing.T) {
	const child = "TESTENV_RACING_CHILD"
	if os.Getenv(child) != "" {
		var writers sync.WaitGroup
		shared := 0
		writers.Go(func() { shared++ })
		shared++
		writers.Wait()
		return
	}
	c := &Cluster{Dir: t.TempDir()}
	err := os.Mkdir(c.path("logs"), 0o700)
	if err == nil {
		c.reaper, err = startReaper(c.Dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := c.Command(t.Context(), os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(cmd.Env, child+"=1")
	out, _ := cmd.CombinedOutput() // Stop has to tell, whatever became of the command.
	if err := c.Stop(); !strings.Contains(fmt.Sprint(err), "DATA RACE") {
		t.Fatalf("Stop returned %v after:\n%s", err, out)
	}
}
