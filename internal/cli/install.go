package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/terminal"
)

// installResult is the command's JSON.
type installResult struct {
	DryRun   bool          `json:"dryRun"`
	Settings core.Settings `json:"settings"`
	// Marks are the existing marks that were not enforced before.
	Marks []foundMark `json:"marks"`
	// Dropped are the keeps that were enforced, and that the new settings leave out.
	Dropped []foundMark `json:"dropped"`
	Unread  []string    `json:"unread"`
	Objects []core.Ref  `json:"objects"`
}

type foundMark struct {
	core.Ref
	Mark string `json:"mark"`
}

func newInstall(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or update the guard and the controller",
		Long: `Install or update the guard and the controller, in the namespace keeper-system.

Before it changes anything, it lists the existing marks that it will begin to
enforce, and the keeps that will no longer hold. On an update, a setting that is
not given stays as it is. A list replaces the one before, and an empty list,
such as --include-namespaces="", clears it.`,
		Example: `  # See which marks would be enforced
  keeper install --dry-run

  # Try it in one namespace, with warnings only; then enforce
  keeper install --image "$IMAGE" --mode audit --include-namespaces shop
  keeper install --mode enforce

  # Write the manifests for Git
  keeper install --image "$IMAGE" --export > keeper.yaml`,
		Args: cobra.NoArgs,
	}
	applyFlags := addSettingsFlags(cmd)
	image := cmd.Flags().String("image", install.PlaceholderImage, "the controller's image")
	export := cmd.Flags().Bool("export", false, "print the manifests; needs no cluster")
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would change, and change nothing")
	force := cmd.Flags().Bool("force", false, "go on although Helm, Flux or Fleet manages the installation")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long the whole installation may take")
	output := newOutput(cmd)
	choose := func(options install.Options) install.Options {
		applyFlags(&options.Settings)
		if cmd.Flags().Changed("image") {
			options.Image = *image
		}
		return options
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *export {
			parts, err := install.Parts(choose(install.Options{Image: *image}))
			if err != nil {
				return err
			}
			return install.Export(e.Out, parts...)
		}
		client, err := e.connect()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		if !*force && !*dryRun {
			if err := install.Unmanaged(ctx, client); err != nil {
				return fmt.Errorf("%w. Change the settings there, or give --force", err)
			}
		}
		run := installer{env: e, client: client, result: installResult{DryRun: *dryRun, Marks: []foundMark{}, Dropped: []foundMark{}, Unread: []string{}}}
		if output.value != "json" {
			return run.install(ctx, choose)
		}
		// The list of marks still has to come before the changes.
		prose := *e
		prose.Out, run.env = e.ErrOut, &prose
		if err := run.install(ctx, choose); err != nil {
			return err
		}
		return printJSON(e.Out, run.result)
	}
	return cmd
}

type installer struct {
	*env
	client *cluster.Client
	result installResult
}

func (i *installer) install(ctx context.Context, choose func(install.Options) install.Options) error {
	current, installed, err := install.Current(ctx, i.client, settingsOf)
	if err != nil {
		return err
	}
	options := choose(current)
	i.result.Settings = options.Settings
	parts, err := install.Parts(options)
	if err != nil {
		return err
	}
	if err := install.Vacant(ctx, i.client, parts); err != nil {
		return err
	}
	var present *core.Settings
	if installed {
		present = &current.Settings
	}
	i.survey(ctx, present, options.Settings)

	applied := func(ref core.Ref) {
		i.result.Objects = append(i.result.Objects, ref)
		say(i.ErrOut, "applied %s%s", ref, dryRunNote(i.result.DryRun))
	}
	if i.result.DryRun {
		for _, part := range parts {
			for _, object := range part.Objects {
				applied(install.RefOf(object))
			}
		}
		return nil
	}
	if err := install.Apply(ctx, i.client, parts, applied); err != nil {
		return err
	}
	if err := install.Await(ctx, i.client, options.Settings); err != nil {
		return err
	}
	if options.Settings.Audit {
		say(i.Out, "Keeper is installed in audit mode: the guard only warns, and nothing is kept.")
	} else {
		say(i.Out, "Keeper is installed, and the guard is enforced.")
	}
	if options.Image == install.PlaceholderImage {
		i.warn("the controller's pod cannot start with the placeholder image. Give --image, or run `keeper run` outside the cluster.")
	}
	return nil
}

func (i *installer) survey(ctx context.Context, present *core.Settings, next core.Settings) {
	progress := terminal.NewProgress(i.ErrOut, "Looking for marks")
	found := install.Survey(ctx, i.client, present, next, progress)
	progress.Close()
	for _, o := range found.Objects {
		if next.Guards(o) {
			i.result.Marks = append(i.result.Marks, firstMark(next, o))
		} else {
			i.result.Dropped = append(i.result.Dropped, firstMark(*present, o))
		}
	}
	switch {
	case len(i.result.Marks) == 0:
		say(i.Out, "No existing mark begins to be enforced.")
	case next.Audit:
		say(i.Out, "Keeper will warn of the deletion of these marked objects:")
	default:
		say(i.Out, "Keeper will begin to refuse the deletion of these marked objects:")
	}
	i.sayMarks(i.result.Marks)
	if len(i.result.Dropped) > 0 {
		say(i.Out, "The new namespaces or dialects leave out these keeps, which will no longer hold:")
		i.sayMarks(i.result.Dropped)
	}
	for _, unread := range found.Unread {
		i.result.Unread = append(i.result.Unread, unread)
		i.warn("could not look for marks on " + unread)
	}
}

func (i *installer) sayMarks(marks []foundMark) {
	for _, found := range marks {
		say(i.Out, "  %s (%s)", found.Ref, found.Mark)
	}
}

func firstMark(settings core.Settings, o *core.Object) foundMark {
	if marks := settings.Marks(o); len(marks) > 0 {
		return foundMark{o.Ref, marks[0].String()}
	}
	return foundMark{o.Ref, core.TagAnnotation}
}
