package controller

import "testing"

// These stories lead straight to states that the random sequences reach only once in thousands.

func TestARemovedReleaseGetsItsRetentionBackAfterARefusal(t *testing.T) {
	play(t, 1, func(q *sequence) {
		q.run(q.installing())
		q.toggleMark(q.claim)
		q.settle()
		q.run(step{"uninstall", q.uninstall})
		q.settle()
		q.calm = true
		q.afflict(lasting404s)
		q.Check(q.Delete("retention/db"))
		q.work(100)
		q.settle()
	})
}

func TestTheRuleOfAPolicyThatWentWhileItWasWrittenIsLetGo(t *testing.T) {
	for seed := range uint64(20) {
		play(t, seed, func(q *sequence) {
			q.run(q.installing())
			q.settle()
			q.calm = true
			q.afflict(slowPatches)
			q.togglePolicy(q.extra)
			q.work(1 + int(seed)%4)
			q.sleep(statusPace)
			q.togglePolicy(q.extra)
			q.work(100)
			q.settle()
		})
	}
}
