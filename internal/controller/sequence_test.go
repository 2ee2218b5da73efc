package controller

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// The files sequence*_test.go run the controller, with its caches, on a cluster in memory. A user takes random
// steps while requests fail, and a model checks Keeper's promises. docs/scale.md describes them under "Faults".

var (
	sequenceCount = flag.Int("sequences", 0, "how many random sequences to run; by default 700, or 20 with -short")
	firstSeed     = flag.Uint64("seed", 1, "the seed of the first sequence; each later one has the next")
)

// stepsEach is how many steps are chosen at random, between the first install and the ending.
const stepsEach = 8

// sequence is one story. All that is random in it comes from its dice, which only the test's own goroutine throws.
type sequence struct {
	*sandbox.Sandbox
	dice *rand.Rand
	// trace tells what has happened, and tally counts the faults and the checks among that.
	trace []string
	tally map[string]int

	// settings are those that Keeper is installed with. Unless the story changes them, a keep lapses at once.
	settings object.Settings
	network
	// keeper is nil while the controller is down.
	keeper *process
	model
	// snapshots has one from before each random step.
	snapshots []snapshot
}

// play runs a sequence on the clock of testing/synctest, which moves only when the test sleeps.
func play(t *testing.T, seed uint64, story func(*sequence)) *sequence {
	q := &sequence{dice: rand.New(rand.NewPCG(seed, 0)), tally: map[string]int{}}
	synctest.Test(t, func(t *testing.T) {
		defer func() {
			reportPanic(t, recover())
			q.stopKeeper()
			if t.Failed() {
				t.Logf("to replay, run: make soak-memory SEED=%d SEQUENCES=1\n%s", seed, strings.Join(q.trace, "\n"))
			}
		}()
		q.newCluster(t, object.Settings{LapseAfter: &metav1.Duration{}})
		story(q)
	})
	return q
}

// newCluster begins anew, on a cluster where Keeper runs with these settings.
func (q *sequence) newCluster(t testing.TB, settings object.Settings) {
	q.stopKeeper()
	q.Sandbox, q.settings, q.trace = sandbox.WithKeeper(t, settings), settings, nil
	q.Server.HoldWatches()
	q.newModel()
	q.startKeeper()
}

// reportPanic makes a failure of a panic, so that the seed is printed.
func reportPanic(t testing.TB, recovered any) {
	if recovered != nil {
		t.Errorf("panic: %v\n%s", recovered, debug.Stack())
	}
}

func (q *sequence) atRandom() {
	if q.chance(50) {
		q.newCluster(q.TB, object.Settings{})
		q.note("Keeper has its default settings")
	}
	if q.chance(40) {
		o := oneOf(q, q.claim, q.claim, q.password, q.extra)
		q.run(step{"write a cluster-wide policy for " + o.name, func() { q.useClusterPolicy(o) }})
	}
	q.run(q.installing())
	for range stepsEach {
		q.takeSnapshot()
		q.run(q.choose())
	}
	q.end()
}

// run takes a step, lets Keeper work for a moment or not at all, and checks what has to hold at all times.
func (q *sequence) run(s step) {
	q.note("* " + s.name)
	s.do()
	q.checkNothingKeptIsLost()
	q.dawdle()
	q.checkNothingKeptIsLost()
	q.checkReadyIsTrue()
	q.checkNamespaceIsHeld()
}

func (q *sequence) note(line string) { q.trace = append(q.trace, line) }

func (q *sequence) chance(percent int) bool { return q.dice.IntN(100) < percent }

func oneOf[T any](q *sequence, choices ...T) T { return choices[q.dice.IntN(len(choices))] }

func TestRandomSequencesInMemory(t *testing.T) {
	playMany(t, 1, (*sequence).atRandom, failedRead, failedWrite, conflict, lostAnswer, vouchedByPolicy, vouchedByRetention, refusedUninstall,
		staleKeep, lapsingKeep, lapsedKeep, keptWithoutLabel, readyWhenLeftOut, heldForDeadGroup, restoredKeep)
}

// playMany plays a story from one seed after another, and expects to see each of the things that prove something. By default it takes one in so many of the usual number.
func playMany(t *testing.T, oneIn uint64, story func(*sequence), proofs ...string) {
	count := uint64(*sequenceCount)
	if count == 0 {
		count = map[bool]uint64{false: 700, true: 20}[testing.Short()] / oneIn
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // little is alive, so the collector would run all the time
	const mostFailures = 10
	var (
		begun, failures atomic.Uint64
		workers         sync.WaitGroup
		mu              sync.Mutex
		total           = map[string]int{}
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := begun.Add(1); n <= count && failures.Load() < mostFailures; n = begun.Add(1) {
				// A failure ends the goroutine, so each sequence has its own.
				done := make(chan map[string]int, 1)
				go func() {
					defer close(done)
					done <- play(t, *firstSeed+n-1, story).tally
				}()
				tally, passed := <-done
				if !passed {
					failures.Add(1)
				}
				mu.Lock()
				for what, times := range tally {
					total[what] += times
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	var lines []string
	for _, what := range slices.Sorted(maps.Keys(total)) {
		lines = append(lines, fmt.Sprintf("%9d %s", total[what], what))
	}
	t.Logf("%d sequences from seed %d, of which %d have failed:\n%s", min(count, begun.Load()), *firstSeed, failures.Load(), strings.Join(lines, "\n"))
	for _, what := range proofs {
		if total[what] == 0 && count >= 50 && !t.Failed() {
			t.Errorf("the sequences prove little: none had any %s", what)
		}
	}
}

func TestASequenceIsReplayedExactly(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(max(10, *sequenceCount)); seed++ {
		for _, story := range []func(*sequence){(*sequence).atRandom, trashAtRandom} {
			first, second := play(t, seed, story), play(t, seed, story)
			if !slices.Equal(first.trace, second.trace) {
				t.Fatalf("seed %d:\n%s\n(-first +second):\n%s", seed, strings.Join(first.trace, "\n"), cmp.Diff(first.trace, second.trace))
			}
		}
	}
}

// complaints takes the failures of a sequence in the test's place.
type complaints struct {
	testing.TB
	all []string
}

func (c *complaints) Fatalf(format string, args ...any) {
	c.all = append(c.all, fmt.Sprintf(format, args...))
}

func TestTheModelNoticesBrokenPromises(t *testing.T) {
	for want, story := range map[string]func(*sequence){
		"the kept object pvc/data is lost": func(q *sequence) {
			q.Check(q.Delete("validatingadmissionpolicybinding/keeper-guard"))
			q.toggleMark(q.claim)
			q.run(step{"uninstall", q.uninstall})
		},
		"the Retention is Ready, but pvc/data is not guarded": func(q *sequence) {
			q.toggleMark(q.claim)
			q.startKeeper()
			q.settle()
			q.stopKeeper()
			q.run(step{"exempt the claim", func() { q.Annotate("pvc/data", "keeper.dev/override=false") }})
		},
	} {
		heard := &complaints{}
		play(t, 1, func(q *sequence) {
			q.run(q.installing())
			q.stopKeeper()
			heard.TB, q.TB = q.TB, heard
			story(q)
		})
		if len(heard.all) == 0 || !strings.HasPrefix(heard.all[0], want) {
			t.Errorf("the model says %q, want %q", heard.all, want)
		}
	}
}
