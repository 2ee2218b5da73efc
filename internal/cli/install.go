package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/internal/install"
)

func newInstall(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or update the guard and the controller",
		Long: `Install or update the guard and the controller, in the namespace keeper-system.

Before it changes anything, it lists the existing marks that it will begin to
enforce. If the new settings would end keeps, it lists those and stops. It ends by
saying what is protected now, what is not, and what to run next.

A packaged release knows its image. With any other build, the first installation
needs --image or --external-controller. On an update, what is not given stays as
it is, the image too. A list replaces the one before, and an empty value, such as
--include-namespaces="", clears it.

The trash is on: a deleted claim's disk stays for up to seven days. On a
short-lived cluster give --trash=false, or its disks outlast it.`,
		Example: `  # See which marks would be enforced
  keeper install --dry-run

  # Try it in one namespace, with warnings only; then enforce
  keeper install --image "$IMAGE" --mode audit --include-namespaces shop
  keeper install --mode enforce

  # Write the manifests for Git
  keeper install --image "$IMAGE" --export > keeper.yaml`,
		Args: cobra.NoArgs,
	}
	run := installer{env: e, choose: addInstallFlags(cmd, e.tools)}
	export := cmd.Flags().Bool("export", false, "print the manifests; needs no cluster")
	cmd.Flags().BoolVar(&run.result.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().BoolVar(&run.force, "force", false, "go on although keeps may end, or Helm, Flux or Fleet manages the installation")
	timeout := new(time.Duration)
	durationVar(cmd.Flags(), timeout, "timeout", 5*time.Minute, "how long the whole installation may take")
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *export {
			return e.export(run.choose(install.Options{Image: install.DefaultImage()}))
		}
		connection, err := e.open()
		if err != nil {
			return err
		}
		run.client = connection.Client
		if run.server, err = discovery.NewDiscoveryClientForConfig(connection.Config); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		if !run.force && !run.result.DryRun {
			if err := install.Unmanaged(ctx, run.client); err != nil {
				return fmt.Errorf("%w. Change the settings there, or give --force", err)
			}
		}
		if output.value != "json" {
			return run.install(ctx, e.Out)
		}
		// The list of marks still has to come before the changes.
		if err = run.install(ctx, e.ErrOut); run.result.Marks == nil {
			return err // it has not come as far as that list
		}
		return errors.Join(err, printJSON(e.Out, run.result))
	}
	return cmd
}

// addInstallFlags returns a function that applies the flags which were given.
func addInstallFlags(cmd *cobra.Command, tools *app.Tools) func(install.Options) install.Options {
	flags, applySettings := cmd.Flags(), addSettingsFlags(cmd, tools)
	image := flags.String("image", "", "the controller's image")
	external := flags.Bool("external-controller", false, "have no Deployment, since you run keeper run elsewhere")
	cmd.MarkFlagsMutuallyExclusive("image", "external-controller")
	return func(options install.Options) install.Options {
		applySettings(&options.Settings)
		if flags.Changed("external-controller") {
			options.ExternalController = *external
		}
		// An empty image, as from a variable that is not set, is none.
		if given := strings.TrimSpace(*image); given != "" {
			options.Image, options.ExternalController = given, false
		}
		return options
	}
}

func (e *env) export(options install.Options) error {
	parts, err := install.Parts(e.tools.Vocabulary, options)
	if err != nil {
		return err
	}
	if options.LacksImage() {
		e.warn("the Deployment has the image " + install.PlaceholderImage + ", which does not exist. Give --image, or replace it with kustomize.")
	}
	if _, err := io.WriteString(e.Out, install.TrashComment(options.Settings, install.OffByFlag)); err != nil {
		return err
	}
	return install.Export(e.Out, parts...)
}
