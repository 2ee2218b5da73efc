package phrase

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// OneLine makes a user's text safe to show: no control characters, and of bounded length.
func OneLine(text string) string {
	const most = 200
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}

// PlainWord matches text that a shell takes as one word, unquoted.
const PlainWord = `^[A-Za-z0-9_./:@-]+$`

var plainWord = regexp.MustCompile(PlainWord)

// Command joins words into a line that can be pasted into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Forbidden is the Cause of a request that its user has no right to make.
const Forbidden = "access is forbidden"

// Cause says why a request failed, in words that stay the same from one try to
// the next and that quote nothing of any object. It is empty for no error.
func Cause(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return ""
	case !ok:
		return err.Error()
	case apierrors.IsForbidden(err):
		return Forbidden
	}
	return fmt.Sprintf("the API server answers %d %s", status.ErrStatus.Code, status.ErrStatus.Reason)
}
