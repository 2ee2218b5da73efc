package world

import (
	"fmt"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CompleteJob waits for a Job and says that it succeeded, as no kubelet will.
func (s *Story) CompleteJob(name string) {
	s.Helper()
	s.Check(s.complete(s.Get(s.Ref("Job.batch", name))))
}

func (s *Story) complete(job client.Object) error {
	now := time.Now().UTC().Format(time.RFC3339)
	succeed := func(earlierConditions string) error {
		status := fmt.Sprintf(`{"status":{"startTime":%[1]q,"completionTime":%[1]q,"succeeded":1,"conditions":[
			%[2]s{"type":"Complete","status":"True","lastTransitionTime":%[1]q}]}}`, now, earlierConditions)
		return s.Client.Status().Patch(s.Context(), job, client.RawPatch(types.MergePatchType, []byte(status)))
	}
	// Kubernetes 1.30 refuses this condition, and later versions demand it.
	if err := succeed(`{"type":"SuccessCriteriaMet","status":"True"},`); !apierrors.IsInvalid(err) {
		return err
	}
	return succeed("")
}

// DoCompletingJobs is Do, during which every Job in the story's namespace succeeds.
func (h Helm) DoCompletingJobs(args ...string) Ran {
	h.Helper()
	var kubelet sync.WaitGroup
	ended := make(chan struct{})
	defer kubelet.Wait()
	defer close(ended)
	kubelet.Go(func() {
		for tick := time.Tick(longestPause); ; {
			select {
			case <-ended:
				return
			case <-tick:
				if err := h.completeJobs(); err != nil {
					h.Error(err)
					return
				}
			}
		}
	})
	return h.Do(args...)
}

func (s *Story) completeJobs() error {
	var jobs batchv1.JobList
	if err := s.Client.List(s.Context(), &jobs, client.InNamespace(s.NS)); err != nil {
		return err
	}
	for _, job := range jobs.Items {
		if job.Status.CompletionTime == nil {
			if err := client.IgnoreNotFound(s.complete(&job)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Begin starts Helm in the background, so that a story can act while it waits for a hook.
// The function that it returns waits for Helm to end.
func (h Helm) Begin(args ...string) func() Ran {
	var helm sync.WaitGroup
	var ran Ran
	helm.Go(func() { ran = h.Do(args...) })
	h.Cleanup(helm.Wait)
	return func() Ran {
		helm.Wait()
		return ran
	}
}
