package v1alpha1_test

import (
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "250ms": 250 * time.Millisecond, "720h": 30 * day, "30d": 30 * day, "2w": 14 * day, "1.5d": 36 * time.Hour,
		"1w 1d\r\n12h": 8*day + 12*time.Hour, "30m1h": 90 * time.Minute, "106751d": 106751 * day,
	} {
		if got, err := v1alpha1.ParseDuration(text); got != want || err != nil {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for complaint, texts := range map[string][]string{
		"not a duration": {"", "30", "d", "-1h", "1M", "1y", "30 days", "1.2.3h"},
		"too long":       {"999999h999999h999999h", "106752d", "999999w", "99999999999999999999s", "15000w15000w"},
	} {
		for _, text := range texts {
			if got, err := v1alpha1.ParseDuration(text); err == nil || !strings.Contains(err.Error(), complaint) {
				t.Errorf("ParseDuration(%q) = %v, %v; want an error with %q", text, got, err, complaint)
			}
		}
	}
}
