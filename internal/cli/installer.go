package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/uninstall"
)

// installResult is the JSON of keeper install.
type installResult struct {
	DryRun   bool            `json:"dryRun"`
	Settings object.Settings `json:"settings"`
	// Marks are the existing marks that were not enforced before.
	Marks []foundMark `json:"marks"`
	// Dropped are the keeps that were enforced, and that the new settings put at stake.
	Dropped []foundMark  `json:"dropped"`
	Unread  []string     `json:"unread"`
	Objects []object.Ref `json:"objects"`
	// Trash has the volumes that stay in the trash, if the settings turn it off.
	Trash []uninstall.LeftVolume `json:"trash"`
	// Claims is missing after a dry run, and if they cannot be listed.
	Claims *claimCount `json:"claims,omitempty"`
}

type foundMark struct {
	object.Ref
	// Mark is a mark, the key of the tag, or a policy.
	Mark string `json:"mark"`
	// Flag is the setting that drops it.
	Flag string `json:"flag,omitempty"`
}

var errNoImage = errors.New("the controller has no image, so its pod could not start. Give --image, or --external-controller if you run keeper run elsewhere")

// installer is one run of keeper install against a cluster.
type installer struct {
	*env
	client cluster.Cluster
	server discovery.ServerVersionInterface
	choose func(install.Options) install.Options
	force  bool
	result installResult
}

func (i *installer) install(ctx context.Context, out io.Writer) error {
	current, guarded, err := install.Current(ctx, i.client, func(args []string) (object.Settings, error) { return settingsOf(i.tools, args) })
	if err != nil {
		return err
	}
	options := i.choose(current)
	if options.LacksImage() && !i.result.DryRun {
		return errNoImage
	}
	parts, err := install.Parts(i.tools.Vocabulary, options)
	if err != nil {
		return err
	}
	if err := install.Vacant(ctx, i.client, parts); err != nil {
		return err
	}
	var present *object.Settings
	if guarded {
		present = &current.Settings
	}
	effects := i.survey(ctx, present, options.Settings)
	i.sayEffects(out)
	if warning, err := install.CrashWarning(ctx, i.client, i.server); err != nil {
		i.warn("cannot tell whether the API server has a known bug (docs/install.md#requirements): " + err.Error())
	} else if warning != "" {
		i.warn(warning)
	}
	if err := i.stopFor(objectionTo(effects), i.force, i.result.DryRun); err != nil {
		return err
	}
	if i.result.DryRun {
		for _, part := range parts {
			for _, obj := range part.Objects {
				i.applied(install.RefOf(obj))
			}
		}
	} else if err := i.apply(ctx, out, options, parts); err != nil {
		return err
	}
	if i.sayTrash(ctx, out); !i.result.DryRun {
		i.sayProtection(ctx, out, options)
	}
	return nil
}

// sayTrash says whether the trash is on. Turning it off ends no keep and takes nothing out of it, so that needs no --force.
func (i *installer) sayTrash(ctx context.Context, out io.Writer) {
	settings := i.result.Settings
	for _, line := range install.TrashNotice(settings, install.OffByFlag) {
		say(out, "%s%s", line, dryRunNote(i.result.DryRun))
	}
	if !settings.NoTrash && !settings.Audit {
		if rules, _ := guard.ReadHold(ctx, i.client); !rules.On || !rules.Default {
			say(out, "The trash takes effect once the controller runs with these settings.")
		}
		return
	}
	volumes, err := uninstall.InTrash(ctx, i.client)
	if err != nil {
		i.warn("cannot tell what is still in the trash: " + err.Error())
	}
	if i.result.Trash = append(i.result.Trash, volumes...); len(volumes) == 0 {
		return
	}
	if settings.Audit {
		sayVolumes(out, "These volumes stay in the trash:", volumes)
	} else {
		sayVolumes(out, "These volumes stay in the trash until their time is up:", volumes)
	}
}

func (i *installer) survey(ctx context.Context, present *object.Settings, next object.Settings) install.Effects {
	progress := terminal.NewProgress(i.ErrOut, "Looking for marks")
	effects := install.Survey(ctx, i.client, present, next, progress)
	progress.Close()
	i.result = installResult{i.result.DryRun, next, []foundMark{}, []foundMark{}, append([]string{}, effects.Unread...), []object.Ref{}, []uninstall.LeftVolume{}, nil}
	for _, begun := range effects.Begun {
		i.result.Marks = append(i.result.Marks, foundMark{Ref: begun.Object.Ref, Mark: cmp.Or(begun.Policy, firstMark(next, begun.Object))})
	}
	for _, ended := range effects.Ended {
		i.result.Dropped = append(i.result.Dropped, foundMark{ended.Object.Ref, cmp.Or(ended.Policy, firstMark(*present, ended.Object)), ended.Flag})
	}
	return effects
}

func firstMark(settings object.Settings, o *object.Object) string {
	if marks := settings.Marks(o); len(marks) > 0 {
		return marks[0].String()
	}
	return object.TagAnnotation
}

func (i *installer) sayEffects(out io.Writer) {
	switch {
	case len(i.result.Marks) == 0 && len(i.result.Unread) > 0:
		say(out, "In what could be read, no existing mark begins to be enforced.")
	case len(i.result.Marks) == 0:
		say(out, "No existing mark begins to be enforced.")
	case i.result.Settings.Audit:
		say(out, "Keeper will warn of the deletion of these marked objects:")
	default:
		say(out, "Keeper will begin to refuse the deletion of these marked objects:")
	}
	for _, found := range i.result.Marks {
		say(out, "  %s (%s)", found.Ref, found.Mark)
	}
	if len(i.result.Dropped) > 0 {
		say(out, "These keeps, and those of what they depend on, will no longer hold as they do now:")
	}
	for _, found := range i.result.Dropped {
		say(out, "  %s (%s), because of %s", found.Ref, found.Mark, found.Flag)
	}
	for _, unread := range i.result.Unread {
		i.warn("could not look for marks on " + unread)
	}
}

func objectionTo(effects install.Effects) error {
	switch {
	case effects.Narrower && len(effects.Unread) > 0:
		return fmt.Errorf("%w which keeps the new settings end. Run this as someone who can list everything", errCannotTell)
	case len(effects.Ended) > 0:
		return fmt.Errorf("the new settings put %s at stake. Leave %s as it is", phrase.Count(len(effects.Ended), "keep"), effects.Ended[0].Flag)
	}
	return nil
}

func (i *installer) apply(ctx context.Context, out io.Writer, options install.Options, parts []install.Part) error {
	if err := install.Apply(ctx, i.client, parts, i.applied, i.warn); err != nil {
		return err
	}
	if options.ExternalController {
		removed, err := install.RemoveDeployment(ctx, i.client)
		if err != nil {
			return fmt.Errorf("delete Keeper's Deployment: %w", err)
		}
		if removed {
			say(i.ErrOut, "deleted Keeper's Deployment")
		}
	}
	if err := install.Await(ctx, i.client, options.Settings); err != nil {
		return err
	}
	if options.Settings.Audit {
		say(out, "Keeper is installed in audit mode: the guard only warns, and nothing is kept.")
	} else {
		say(out, "Keeper is installed, and the guard is enforced.")
	}
	return nil
}

func (i *installer) applied(ref object.Ref) {
	i.result.Objects = append(i.result.Objects, ref)
	say(i.ErrOut, "applied %s%s", ref, dryRunNote(i.result.DryRun))
}
