package v1alpha1

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

// Duration is a length of time as ParseDuration takes it. It stays text until it
// is used, so that an object with a bad one can still be read.
type Duration string

const day = 24 * time.Hour

var (
	wholeDuration = regexp.MustCompile(`^(` + durationPart.String() + `)+$`)
	durationPart  = regexp.MustCompile(`([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h|d|w)`)
	hoursIn       = map[string]time.Duration{"d": day / time.Hour, "w": 7 * day / time.Hour}
)

// ParseDuration reads a length of time such as 90m, 720h, 30d, 2w or 1d12h. A day has 24 hours.
// Capitals are refused, since 1M could be meant as a month.
func ParseDuration(text string) (time.Duration, error) {
	compact := strings.Join(strings.Fields(text), "")
	if compact == "0" {
		return 0, nil
	}
	if !wholeDuration.MatchString(compact) {
		return 0, fmt.Errorf("%q is not a duration such as 90m, 12h, 30d or 2w", text)
	}
	var sum time.Duration
	for _, part := range durationPart.FindAllStringSubmatch(compact, -1) {
		number, unit, factor := part[1], part[2], time.Duration(1)
		if hours, ok := hoursIn[unit]; ok {
			unit, factor = "h", hours
		}
		length, err := time.ParseDuration(number + unit)
		if err != nil || length > (math.MaxInt64-sum)/factor {
			return 0, fmt.Errorf("%q is too long: the most is 292 years", text)
		}
		sum += length * factor
	}
	return sum, nil
}
