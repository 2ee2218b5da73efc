package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// addSettingsFlags adds the flags that install and run share. The function that
// it returns applies those that were given, and leaves the other settings alone.
// --dependencies also takes the retired words.
func addSettingsFlags(cmd *cobra.Command, tools *app.Tools, retired ...string) func(*object.Settings) {
	flags := cmd.Flags()
	mode := newChoice(cmd, "mode", "", "in audit mode the guard only warns and the controller only reports", "enforce", "audit")
	sealing := newChoice(cmd, "sealing", "", "when to edit Helm's record of a release so that an uninstall skips kept objects: early at each revision, or late once an uninstall has begun", "early", "late")
	include, exclude, dialects := &words{check: checkNamespace}, &words{check: checkNamespace}, oneOf(phrase.Names(tools.Dialects()))
	flags.Var(include, "include-namespaces", "act only in these namespaces, with * and ? as wildcards (default: all)")
	flags.Var(exclude, "exclude-namespaces", "never act in these namespaces, with * and ? as wildcards")
	flags.Var(dialects, "dialects", "the tools whose keep annotations count as marks: "+strings.Join(phrase.Names(tools.Dialects()), ", ")+" (default: all)")
	dependencies, adapters := oneOf(append(phrase.Names(object.Dependencies()), object.None), retired...), oneOf(append(tools.ParentReaders(), object.None))
	flags.Var(dependencies, "dependencies", "what to keep along with a kept object: "+strings.Join(phrase.Names(object.Dependencies()), ", ")+", or none (default: the first four)")
	flags.Var(adapters, "adapters", "the tools whose objects to read, such as HelmReleases, to learn what drives a Helm release: "+strings.Join(tools.ParentReaders(), ", ")+", or none (default: all)")
	lapse := &lengthOfTime{}
	flags.Var(lapse, "lapse-after", "how long a keep outlasts the policy or the keeper.dev/keep-children that asked for it, such as 48h, 30d or 2w "+
		"(default: claims and volumes stay kept, other kinds for a day)")
	withTrash := flags.Bool("trash", true, "put the volume of a deleted claim in the trash, where no TrashPolicy says otherwise; set it to false on a short-lived cluster")
	clearLeaks := flags.Bool("clear-leaks", false, "clear the keeps that old Fleet agents wrote by mistake, except on claims, volumes, Secrets and Namespaces")
	upstream := &checked[string]{kind: "NAMESPACE/NAME", parse: parseSecretName}
	flags.Var(upstream, "fleet-upstream-secret", "watch BundleDeployments upstream with this Secret's kubeconfig, in place of that of Fleet's agent")

	return func(s *object.Settings) {
		if flags.Changed("mode") {
			s.Audit = mode.value == "audit"
		}
		if flags.Changed("sealing") {
			s.Sealing = v1alpha1.Sealing(sealing.value)
		}
		if flags.Changed("include-namespaces") {
			s.Include = include.values
		}
		if flags.Changed("exclude-namespaces") {
			s.Exclude = exclude.values
		}
		if flags.Changed("dialects") {
			s.Dialects = typed[object.Dialect](dialects.values)
		}
		if flags.Changed("dependencies") {
			s.Dependencies = typed[object.Dependency](dependencies.values)
			if i := slices.Index(s.Dependencies, allSecrets); i >= 0 {
				s.Dependencies[i] = object.DependSecrets
			}
		}
		if flags.Changed("adapters") {
			s.Adapters = adapters.values
		}
		if flags.Changed("lapse-after") {
			s.LapseAfter = lapse.value
		}
		if flags.Changed("trash") {
			s.NoTrash = !*withTrash
		}
		if flags.Changed("clear-leaks") {
			s.ClearLeaks = *clearLeaks
		}
		if flags.Changed("fleet-upstream-secret") {
			s.Upstream = upstream.value
		}
	}
}

// allSecrets may stand in the arguments of a Deployment that an earlier release wrote. It means secrets.
const allSecrets = "all-secrets"

// settingsOf reads the settings out of the arguments of keeper run.
func settingsOf(tools *app.Tools, args []string) (settings object.Settings, err error) {
	cmd := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	apply := addSettingsFlags(cmd, tools, allSecrets)
	err = cmd.ParseFlags(args)
	apply(&settings)
	return settings, err
}

func typed[T ~string](names []string) []T {
	var values []T
	for _, name := range names {
		values = append(values, T(name))
	}
	return values
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(strings.NewReplacer("*", "a", "?", "a").Replace(name))) > 0 {
		return fmt.Errorf("%q is not the name of a namespace, with or without the wildcards * and ?", name)
	}
	return nil
}

// oneOf takes the known words, and the unlisted ones, which its error does not offer.
func oneOf(known []string, unlisted ...string) *words {
	return &words{check: func(name string) error {
		if !slices.Contains(known, name) && !slices.Contains(unlisted, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
		return nil
	}}
}

func parseSecretName(text string) (string, error) {
	namespace, name, _ := strings.Cut(text, "/")
	if text != "" && len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", errors.New("write NAMESPACE/NAME, such as keeper-system/upstream")
	}
	return text, nil
}
