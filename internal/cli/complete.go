package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// completionPatience bounds how long a shell waits for the cluster.
const completionPatience = 5 * time.Second

// suggester lists what a word may be. Completion has nowhere to report a failure, so it offers what it could read.
type suggester func(ctx context.Context, client cluster.Cluster, namespace string, args []string, typed string) []string

// addCompletion teaches each command to complete its arguments and flags. A command whose usage line names arguments takes targets.
func (e *env) addCompletion(root *cobra.Command) {
	flags := map[string]cobra.CompletionFunc{
		"namespace": e.completer(suggestNamespaces), "to-namespace": e.completer(suggestNamespaces),
		"to": e.completer(suggestNewOwners), "kind": e.completer(suggestKinds), "context": e.completeContexts,
	}
	for _, cmd := range append(root.Commands(), root) {
		if cmd != root && cmd.ValidArgsFunction == nil {
			if cmd.ValidArgsFunction = cobra.NoFileCompletions; strings.Contains(cmd.Use, " ") {
				cmd.ValidArgsFunction = e.completer(suggestTargets)
			}
		}
		for name, complete := range flags {
			if cmd.Name() != "post-render" && (cmd.Flags().Lookup(name) != nil || cmd.PersistentFlags().Lookup(name) != nil) {
				cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
			}
		}
	}
}

func (e *env) completer(suggest suggester) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		*e.flags.Timeout = completionPatience.String()
		client, err := e.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		namespace, _ := e.namespace() // connect has read the same file
		words := slices.DeleteFunc(suggest(cmd.Context(), client, namespace, args, typed), func(word string) bool {
			// Names are users' text, and some shells evaluate what they are offered.
			return !strings.HasPrefix(word, typed) || phrase.Command(word) != word || slices.Contains(args, word)
		})
		words = slices.Compact(slices.Sorted(slices.Values(words)))
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "/") }) {
			return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func (e *env) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := e.flags.ToRawKubeConfigLoader().RawConfig() // a broken file offers nothing
	names := slices.Sorted(maps.Keys(config.Contexts))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func suggestNamespaces(ctx context.Context, client cluster.Cluster, _ string, _ []string, _ string) []string {
	return suggestNames(ctx, client, "", object.NamespaceKind.Kind)
}

func suggestKinds(_ context.Context, client cluster.Cluster, _ string, _ []string, _ string) (words []string) {
	table := client.Kinds()
	for _, kind := range table.Stored() {
		words = append(words, table.Arg(kind.GroupKind))
	}
	return words
}

func suggestTargets(ctx context.Context, client cluster.Cluster, namespace string, args []string, typed string) []string {
	if len(args) > 0 && !strings.Contains(args[0], "/") {
		return suggestNames(ctx, client, namespace, args[0])
	}
	if kind, _, found := strings.Cut(typed, "/"); found {
		return around(kind+"/", suggestNames(ctx, client, namespace, kind), "")
	}
	return around("", append(suggestKinds(ctx, client, namespace, nil, typed), "release"), "/")
}

func suggestNewOwners(ctx context.Context, client cluster.Cluster, namespace string, _ []string, typed string) []string {
	return slices.DeleteFunc(suggestTargets(ctx, client, namespace, nil, typed), func(word string) bool {
		kind, _, _ := strings.Cut(strings.TrimSuffix(word, "/"), ".")
		return !strings.Contains(typed, "/") && !slices.Contains([]string{"release", "helmrelease", "bundle", "bundledeployment"}, kind)
	})
}

func suggestNames(ctx context.Context, client cluster.Cluster, namespace, typedKind string) []string {
	live := client.Live()
	if (target{kind: typedKind}).isRelease() {
		// Of a removed release, only the Retention may be left.
		retentions, _ := live.List(ctx, cluster.RetentionKind.GroupKind(), namespace, metav1.ListOptions{})
		names := slices.DeleteFunc(namesOf(retentions), func(name string) bool { return name == object.Unmanaged })
		records, _ := live.FindRecords(ctx, namespace, "")
		for key := range client.Tools().ByApp(records) {
			names = append(names, key.Name)
		}
		slices.Sort(names)
		return slices.DeleteFunc(names, func(name string) bool {
			kind, _ := object.AppKey{Name: name}.Split()
			return kind != object.ReleaseKind
		})
	}
	kind, err := client.Kinds().Resolve(typedKind)
	if err != nil {
		return nil
	}
	if !kind.Namespaced {
		namespace = ""
	}
	objects, _ := live.List(ctx, kind.GroupKind, namespace, metav1.ListOptions{})
	return namesOf(objects)
}

func around(prefix string, words []string, suffix string) []string {
	for i, word := range words {
		words[i] = prefix + word + suffix
	}
	return words
}
