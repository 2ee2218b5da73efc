package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "logs/audit.log"

	// Access and token reviews use the verb create, but store nothing.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - level: None
    resources:
      - group: authentication.k8s.io
      - group: authorization.k8s.io
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
`
	answerTimeout = 5 * time.Second
)

// AuditLog is the path of the API server's audit log.
func (c *Cluster) AuditLog() string { return c.path(auditLogFile) }

// AuditBy restarts the API server with the audit policy in that file. Writes then has only what that logs.
func (c *Cluster) AuditBy(ctx context.Context, policyFile string) error {
	policy, err := os.ReadFile(policyFile)
	if err == nil {
		err = os.WriteFile(c.path(auditPolicyFile), policy, 0o600)
	}
	if err != nil {
		return fmt.Errorf("copy the audit policy: %w", err)
	}
	return c.RestartAPIServer(ctx)
}

// Write is a request to change something, whether or not it succeeded.
type Write struct {
	Verb        string // create, update, patch, delete or deletecollection
	Resource    string // the plural, such as secrets
	Subresource string
	Namespace   string
	Name        string
	DryRun      bool
	Code        int       // the HTTP status, or 0 if there is none yet
	Time        time.Time // when the request arrived
}

// auditEvent holds the fields of an audit.k8s.io/v1 Event that Writes reads.
type auditEvent struct {
	AuditID                  string
	Verb                     string
	RequestURI               string
	RequestReceivedTimestamp time.Time
	User                     struct{ Username string }
	ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
}

// Writes returns, oldest first, the writes that a user had sent by the time of
// the call. A service account is the user system:serviceaccount:NAMESPACE:NAME.
//
// DryRun comes from the URL. client-go puts a delete's options in the body, which
// is not logged, so its dry-run deletes look like real ones.
func (c *Cluster) Writes(user string) ([]Write, error) {
	writes, err := c.readWrites(user)
	if err != nil {
		return nil, err
	}
	// A request is logged before it is handled, but its outcome only after the
	// client has had the answer.
	sent := len(writes)
	answered := func() bool { return !slices.ContainsFunc(writes[:sent], func(w Write) bool { return w.Code == 0 }) }
	if answered() {
		return writes, nil
	}
	err = wait.PollUntilContextTimeout(context.Background(), pollInterval, answerTimeout, false, func(context.Context) (bool, error) {
		writes, err = c.readWrites(user)
		return err == nil && answered(), err
	})
	if err != nil && !wait.Interrupted(err) {
		return nil, err
	}
	return writes[:sent], nil
}

func (c *Cluster) readWrites(user string) ([]Write, error) {
	log, err := os.ReadFile(c.path(auditLogFile))
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	var writes []Write
	position := map[string]int{}
	for line := range bytes.Lines(log) {
		// The last line may be half written, and most lines are not worth decoding.
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(user)) {
			continue
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("decode the audit log: %w", err)
		}
		if event.User.Username != user {
			continue
		}
		if i, seen := position[event.AuditID]; seen {
			writes[i] = event.write()
			continue
		}
		position[event.AuditID] = len(writes)
		writes = append(writes, event.write())
	}
	return writes, nil
}

func (e *auditEvent) write() Write {
	uri, err := url.ParseRequestURI(e.RequestURI)
	return Write{
		Verb:        e.Verb,
		Resource:    e.ObjectRef.Resource,
		Subresource: e.ObjectRef.Subresource,
		Namespace:   e.ObjectRef.Namespace,
		Name:        e.ObjectRef.Name,
		DryRun:      err == nil && uri.Query().Has("dryRun"),
		Code:        e.ResponseStatus.Code,
		Time:        e.RequestReceivedTimestamp,
	}
}
