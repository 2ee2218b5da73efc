// Package discard is `keeper discard`: it finds what removed apps have left, refuses what is still needed,
// takes the keeps back and deletes the rest, all with its user's own rights.
package discard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/terminal"
)

// Request is what a person has asked to discard.
type Request struct {
	// Namespace is empty for the whole cluster.
	Namespace string
	Releases  []object.AppKey
	// Objects may include parents that have gone, each of which stands for its app.
	Objects []object.Ref
	// Orphaned stands for the kept objects of all removed apps in the Namespace.
	Orphaned bool
	// IgnoreNotFound lets a name pass for which nothing is found.
	IgnoreNotFound bool
}

// Action is what becomes of an object.
type Action string

// The actions.
const (
	Stay   Action = "stay"
	Delete Action = "delete"
	// FollowClaim is for a volume whose keep is taken back, so that its reclaim policy applies once its claim has gone.
	FollowClaim Action = "followClaim"
)

// Outcome is what becomes of one object. It is also the command's JSON.
type Outcome struct {
	object.Ref `json:",inline"`
	// App is the app that has left the object, as in "release shop/db".
	App    string `json:"app,omitempty"`
	Action Action `json:"action"`
	// Because says why the object stays.
	Because string `json:"because,omitempty"`
	// Deleted is true once the object has gone.
	Deleted bool `json:"deleted"`
}

// Plan is a discard that has been checked, and of which nothing is done yet.
type Plan struct {
	// Previews show all that the deletions take, each object once.
	Previews []*cascade.Result

	session *request.Session
	request Request
	// leftovers are in order.
	leftovers []*leftover
	// appKeeps are the apps whose own keep, from `keeper keep release/NAME`, ends with their objects.
	appKeeps []object.AppKey
}

// Prepare changes nothing. It fails if anything that was asked for is refused, cannot be judged, or may not be deleted by this user.
func Prepare(ctx context.Context, session *request.Session, asked Request) (*Plan, error) {
	progress := terminal.NewProgress(session.Screen, "Reading the cluster")
	s, err := takeSurvey(ctx, session.Client, asked.Namespace, progress)
	progress.Close()
	if err != nil {
		return nil, err
	}
	if err := s.choose(ctx, asked, session.Warn); err != nil {
		return nil, err
	}
	p := &Plan{session: session, request: asked, Previews: s.judge(ctx), leftovers: s.leftovers}
	p.appKeeps = s.endingAppKeeps()
	if err := errors.Join(ctx.Err(), p.refusal()); err != nil {
		return nil, err
	}
	s.warnOfUntracedClaims(ctx, session.Warn)
	if err := p.rehearse(ctx); err != nil {
		return nil, fmt.Errorf("nothing has changed, because %w", err)
	}
	return p, nil
}

// refusal names each object that stops the command.
func (p *Plan) refusal() error {
	var lines, advice string
	for _, l := range p.leftovers {
		if l.stopsTheCommand() {
			lines += fmt.Sprintf("\n  %s: %s.", phrase.OneLine(l.Ref.String()), l.objection.because)
			if l.objection.weight == unknown {
				advice = "\nRun this as someone who can list everything, once all of the cluster's APIs answer"
			} else if l.chosenBy == byApp && advice == "" {
				advice = "\nTo discard only the rest, name the objects, or give --orphaned"
			}
		}
	}
	if lines == "" {
		return nil
	}
	return fmt.Errorf("nothing has changed, because these cannot be discarded:%s%s", lines, advice)
}

// Recheck fails unless the plan would come out the same now. It is for after a wait, such as that for an answer.
func (p *Plan) Recheck(ctx context.Context) error {
	now, err := Prepare(ctx, p.session, p.request)
	if err != nil {
		return err
	}
	if !maps.Equal(p.shown(), now.shown()) {
		return errors.New("nothing has changed, because the preview is out of date. Run the command again for a new one")
	}
	return nil
}

// shown has the fate of each object in the previews, with its UID if it is deleted.
func (p *Plan) shown() map[object.Ref]string {
	fates := map[object.Ref]string{}
	for _, preview := range p.Previews {
		preview.Target.Each(func(n *cascade.Node) {
			if fates[n.Ref] = string(n.Fate); n.Object != nil {
				fates[n.Ref] += string(n.Object.UID)
			}
		})
	}
	return fates
}

// Outcomes lists the chosen objects in order, and then the volumes that outlast their claims.
func (p *Plan) Outcomes() []Outcome {
	outcomes := []Outcome{}
	for _, l := range p.leftovers {
		outcomes = append(outcomes, Outcome{Ref: l.Ref, App: l.appTitle(), Action: l.action(), Because: l.objection.because, Deleted: l.vanished})
	}
	for _, preview := range p.Previews {
		preview.Target.Each(func(n *cascade.Node) {
			if n.GroupKind() == object.VolumeKind && n.Fate == cascade.Stays && !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Ref == n.Ref }) {
				outcomes = append(outcomes, Outcome{Ref: n.Ref, Action: Stay, Because: n.Cause})
			}
		})
	}
	return outcomes
}

// Deletions counts the objects that the plan deletes by name.
func (p *Plan) Deletions() int { return len(withAction(p.leftovers, Delete)) }
