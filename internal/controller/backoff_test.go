package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
)

func TestTheWaitAfterAFailureGoesByHowLongTheTroubleHasLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b backoff
		db, other := object.AppKey{Namespace: "shop", Name: "db"}, object.AppKey{Namespace: "shop", Name: "other"}
		waits := func(when string, key object.AppKey, want time.Duration) {
			t.Helper()
			if got := b.When(key); got != want {
				t.Errorf("%s, the wait is %v, want %v", when, got, want)
			}
		}
		for range 20 {
			b.When(db)
			time.Sleep(200 * time.Millisecond)
		}
		waits("after twenty failures in four seconds", db, 4*time.Second)
		waits("for another app", other, firstRetry)
		time.Sleep(time.Hour)
		waits("after an hour", db, longestWait)
		b.Forget(db)
		waits("after a pass that has succeeded", db, firstRetry)
	})
}
