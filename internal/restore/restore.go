// Package restore binds a volume whose claim has gone to a new claim, for `keeper trash restore`. It needs no controller.
//
// The order of its writes keeps each disk safe wherever it stops: a volume gets Retain, is reserved for its claim,
// and gets Delete back only once it is Bound. All that a second run needs is on the volume.
package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/trashcan"
)

const poll = 100 * time.Millisecond

// Request is what a person has asked for.
type Request struct {
	// Namespace is where the claims were. All stands for each of them.
	Namespace string
	All       bool
	// Claims and Volumes are names.
	Claims, Volumes []string
	Apps            []App
	// Volume picks one of the volumes that the only claim has had.
	Volume string
	// As and ToNamespace give a claim another name or place.
	As, ToNamespace string
	// Replace allows the deletion of a claim that has the name now.
	Replace bool
}

// Outcome is what became of one claim. It is also the command's JSON.
type Outcome struct {
	// Namespace and Claim name the new claim.
	Namespace string `json:"namespace"`
	Claim     string `json:"claim"`
	Volume    string `json:"volume,omitempty"`
	// Restored is true once the claim is Bound to the volume. In a dry run it says that nothing stands in the way.
	Restored bool `json:"restored"`
	// Changed is false if that was so already.
	Changed bool `json:"changed"`
	// Error says why it is not restored.
	Error string `json:"error,omitempty"`
	// App is the one whose ownership metadata the claim has, as in "release shop/db".
	App              string `json:"app,omitempty"`
	CreatedNamespace bool   `json:"createdNamespace,omitempty"`
	// Replaced is true if a namesake was deleted, and ReplacedVolume names the volume that it had.
	Replaced       bool   `json:"replaced,omitempty"`
	ReplacedVolume string `json:"replacedVolume,omitempty"`
	// Notes are what else the person should know, in whole sentences.
	Notes []string `json:"notes,omitempty"`
}

// Ref names the new claim.
func (o Outcome) Ref() object.Ref { return object.NewRef(object.ClaimKind, o.Namespace, o.Claim) }

// Session is one command's work on a cluster.
type Session struct {
	Client   cluster.Cluster
	Settings object.Settings
	// Rules are those of the hold, and zero if there is none.
	Rules  trash.Rules
	DryRun bool
	// Say is told at once what the command waits for.
	Say func(string)

	cluster *trash.Cluster
}

// job is the restore of one volume.
type job struct {
	Outcome
	volume *trash.Volume
	// from is the claim that the volume had.
	from object.Ref
	plan
	// waitsFor is why it is not done, in words that follow "because".
	waitsFor string
	// noVolume is true if the trash has none for the claim.
	noVolume bool
	// begun is true once the volume is reserved.
	begun bool
}

func (j *job) open() bool { return !j.Restored && j.Error == "" }

// Restore checks each claim before it writes anything, restores those that pass, and waits until they are Bound.
// The error is nil only if each is.
func (s *Session) Restore(ctx context.Context, asked Request) ([]Outcome, error) {
	jobs, err := s.prepare(ctx, asked)
	if err != nil {
		return nil, err
	}
	if s.DryRun {
		eachOpen(jobs, func(j *job) error {
			j.Restored, j.Changed, j.CreatedNamespace = true, true, j.needsNamespace
			if j.Replaced = j.namesake != nil; len(j.pods) > 0 {
				j.Notes = append(j.Notes, "These pods have to stop first: "+podNames(j.pods)+".")
			}
			return nil
		})
		return results(jobs)
	}
	eachOpen(jobs, func(j *job) error {
		if err := s.begin(ctx, j); err != nil {
			return err
		}
		// A controller may be waiting to make the claim again.
		return s.advance(ctx, j)
	})
	for slices.ContainsFunc(jobs, (*job).open) && trashcan.Pause(ctx, poll) {
		eachOpen(jobs, func(j *job) error { return s.advance(ctx, j) })
	}
	eachOpen(jobs, func(j *job) error { return errors.New("the command has stopped waiting, while " + j.waitsFor) })
	return results(jobs)
}

// prepare chooses the volumes and checks them. It waits for a Namespace that is terminating and for pods, and writes nothing.
func (s *Session) prepare(ctx context.Context, asked Request) ([]*job, error) {
	if err := s.read(ctx); err != nil {
		return nil, err
	}
	if waited, err := s.awaitNamespace(ctx, asked.Namespace, asked.ToNamespace == ""); err != nil {
		return nil, err
	} else if waited {
		return s.prepare(ctx, asked)
	}
	jobs, err := choose(s.cluster, asked)
	if err != nil {
		return nil, err
	}
	if others := ofNoApp(s.cluster, jobs); len(asked.Apps) > 0 && len(others) > 0 {
		s.Say("These name no app, and are left in the trash: " + phrase.Some(others, 10) + ". To restore them too, name them, or give --all.")
	}
	for _, j := range jobs {
		s.recognize(ctx, j)
	}
	check := func(j *job) error { return s.check(ctx, j, asked) }
	if eachOpen(jobs, check); !s.DryRun && s.awaitPods(ctx, jobs) {
		if err := s.read(ctx); err != nil {
			return nil, err
		}
		eachOpen(jobs, check)
	}
	return jobs, nil
}

func (s *Session) read(ctx context.Context) (err error) {
	s.cluster, err = trashcan.Read(ctx, s.Client.Listing(""), s.Settings)
	return err
}

// eachOpen takes a step with each job that has not ended. An error ends that job.
func eachOpen(jobs []*job, step func(*job) error) {
	for _, j := range jobs {
		if !j.open() {
			continue
		}
		if err := step(j); err != nil {
			if j.Error = err.Error(); j.begun {
				j.Error += ". The disk is safe, and its volume stays reserved for the claim. To go on, run the same command again"
			}
		}
	}
}

func results(jobs []*job) (outcomes []Outcome, err error) {
	for _, j := range jobs {
		if outcomes = append(outcomes, j.Outcome); j.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s is not restored: %s", j.Ref(), j.Error))
		}
	}
	return outcomes, err
}

func keeperCommand(ref object.Ref, verb string, more ...string) string {
	return phrase.Command(append([]string{"keeper", verb, "pvc/" + ref.Name, "-n", ref.Namespace}, more...)...)
}
