package manifest

import (
	"encoding/base64"
	"regexp"
	"strings"

	"keeper.dev/keeper/core/object"
)

// releasedComment takes the place of the chart's policy line, and holds it in base64.
// The key has to go: with any value, even an empty one, uninstall spares the object.
const releasedComment = ownComment + "released: "

var (
	policyLine   = regexp.MustCompile(`(?m)^ +["']?` + regexp.QuoteMeta(object.PolicyKey) + `["']? *:.*$`)
	releasedLine = regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(releasedComment) + `.*$`)
)

// commentPolicy turns the first line that sets a policy into a comment.
func commentPolicy(body string) string {
	at := policyLine.FindStringIndex(body)
	if at == nil {
		return body
	}
	return body[:at[0]] + releasedComment + base64.StdEncoding.EncodeToString([]byte(body[at[0]:at[1]])) + body[at[1]:]
}

func uncommentPolicy(text string) (string, bool) {
	if !strings.Contains(text, releasedComment) {
		return "", false
	}
	at := releasedLine.FindStringIndex(text)
	if at == nil {
		return "", false
	}
	line, err := base64.StdEncoding.DecodeString(text[at[0]+len(releasedComment) : at[1]])
	if err != nil || !policyLine.Match(line) {
		return "", false
	}
	return text[:at[0]] + string(line) + text[at[1]:], true
}
