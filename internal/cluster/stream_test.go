package cluster

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
)

var tools = adapters.All()

func claimAt(name, version, tier string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: name, ResourceVersion: version, Labels: map[string]string{"tier": tier},
	}}
}

func claimStore(changed func(old, next *Entry)) *store {
	return newStore(tools, func(raw any) any { return toStored(tools.Vocabulary, object.ClaimKind, nil, raw) }, changed)
}

func TestAListTellsOfEachDifference(t *testing.T) {
	var got []string
	s := claimStore(func(old, next *Entry) {
		switch {
		case old == nil:
			got = append(got, "added "+next.Object.Ref.Name)
		case next == nil:
			got = append(got, "deleted "+old.Object.Ref.Name)
		default:
			got = append(got, "changed "+next.Object.Ref.Name)
		}
	})
	err := s.Replace([]any{claimAt("same", "7", "a"), claimAt("restored", "8", "a"), claimAt("gone", "9", "a")}, "9")
	got = nil
	err = errors.Join(err, s.Replace([]any{claimAt("same", "7", "a"), claimAt("restored", "8", "b"), claimAt("new", "3", "a")}, "8"))
	if diff := cmp.Diff([]string{"changed restored", "added new", "deleted gone"}, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

// The server is one that cannot send a list through a watch. It lets two watches time out, and breaks the third.
func TestAStreamResumesOnlyAWatchThatHasTimedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lists, watches, caughtUp := 0, 0, 0
		list := func(context.Context, metav1.ListOptions, func(any)) (metav1.ListMeta, error) {
			lists++
			return metav1.ListMeta{ResourceVersion: "5"}, nil
		}
		watch := func(_ context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			if options.SendInitialEvents != nil {
				return nil, apierrors.NewBadRequest("not supported")
			}
			lasts := time.Duration(*options.TimeoutSeconds) * time.Second
			if watches++; watches == 3 {
				lasts = time.Minute
			}
			events := apiwatch.NewFake()
			time.AfterFunc(lasts, events.Stop)
			return events, nil
		}
		s := stream{store: claimStore(nil), feed: feed{&metav1.PartialObjectMetadata{}, list, watch}, current: func() { caughtUp++ }}
		if err := s.run(t.Context(), "claims"); !errors.Is(err, errInterrupted) || lists != 1 || watches != 3 || caughtUp != 1 {
			t.Errorf("got %v after %d lists and %d watches, having caught up %d times", err, lists, watches, caughtUp)
		}
	})
}

func TestReadersWaitForABrokenWatchButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes := make(chan struct{}, 10)
		c := newFreshness(listWait, func() { changes <- struct{}{} })
		c.caughtUp()
		<-changes

		c.fellBehind(errInterrupted)
		time.AfterFunc(listWait/2, c.caughtUp)
		if err := c.readable(t.Context()); err != nil || len(changes) > 0 {
			t.Errorf("a short break gives %v and %d changes, want neither", err, len(changes))
		}

		c.fellBehind(apierrors.NewInternalError(errors.New("a conversion webhook fails")))
		if err := c.readable(t.Context()); !apierrors.IsInternalError(err) {
			t.Errorf("a scannedKinds failure gives %v", err)
		}
		<-changes
		c.caughtUp()
		<-changes
	})
}
