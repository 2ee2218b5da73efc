package app_test

import (
	"testing"

	"keeper.dev/keeper/core/app"
)

func TestKeepChildrenTakesTheWordsOfAMark(t *testing.T) {
	for _, yes := range []string{"true", "yes", "on", "1"} {
		if got := app.ParseSelectors(yes); !app.Everything(got) {
			t.Errorf("%q asks for %+v", yes, got)
		}
	}
	for _, no := range []string{"false", "no", "off", "0"} {
		if got := app.ParseSelectors(no); len(got) > 0 {
			t.Errorf("%q asks for %+v", no, got)
		}
	}
}
