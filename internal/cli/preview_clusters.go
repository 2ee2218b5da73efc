package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/preview"
)

func previewClusters(f *contextFlags, asked previewRequest, format string, checks []preview.Check) error {
	if format == "mermaid" {
		return errors.New("-o mermaid draws one cluster, so it goes with neither --contexts nor --all-contexts")
	}
	names, current, err := f.choose()
	if err != nil {
		return err
	}
	var warnings []string
	question := preview.Question{
		Resolve: asked.resolve, Only: *f.flags.Context, Warn: func(message string) { warnings = append(warnings, message) },
		Preview: func(ctx context.Context, c fanout.Connection, target object.Ref) (preview.Preview, error) {
			return asked.preview(ctx, c, target, nil)
		},
	}
	switch {
	case question.Only != "":
		names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == question.Only }), 0, question.Only)
	case current != "" && !slices.Contains(names, current):
		names, question.Current = slices.Insert(names, 0, current), current
	}
	var across *preview.Across
	if err := f.withGroup(names, false, func(g *fanout.Group) (err error) {
		across, err = preview.OfClusters(g, question)
		return err
	}); err != nil {
		return err
	}
	for _, warning := range warnings {
		f.warn(warning)
	}
	switch format {
	case "json":
		err = printJSON(f.Out, across)
	case "yaml":
		err = printYAML(f.Out, across)
	case "markdown":
		_, err = fmt.Fprint(f.Out, across.Markdown())
	default:
		across.Print(f.Out)
	}
	if err != nil {
		return err
	}
	unanswered, checked := across.Clusters.Err(), f.check(across, checks)
	switch {
	case unanswered == nil:
		return checked
	case errors.Is(checked, errFound), asked.ignores(unanswered):
		f.warn(unanswered.Error())
		return checked
	}
	return unanswered
}
