// Command stack runs `pulumi up` or `pulumi destroy` on a program that installs one
// chart. The environment gives the backend, the cluster, and pulumi and its provider on PATH.
//
//	stack up -chart DIR -namespace NS [-release] [-values FILE] [POST-RENDERER ARG...]
//	stack destroy -namespace NS
package main

import (
	"context"
	"flag"
	"log"
	"os"

	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// name is that of the Pulumi resource, and so of the release.
const name = "app"

type program struct {
	chart, namespace, values string
	// postRenderer is a command with its arguments, or empty.
	postRenderer []string
}

func main() {
	if len(os.Args) < 2 || os.Args[1] != "up" && os.Args[1] != "destroy" {
		log.Fatal("usage: stack up|destroy FLAGS")
	}
	var p program
	flags := flag.NewFlagSet("stack", flag.ExitOnError)
	flags.StringVar(&p.chart, "chart", "", "the chart's folder")
	flags.StringVar(&p.namespace, "namespace", "", "where to install it; also names the stack")
	flags.StringVar(&p.values, "values", "", "a file of values")
	release := flags.Bool("release", false, "use a Release, not a Chart v4")
	_ = flags.Parse(os.Args[2:]) // it exits on an error
	p.postRenderer = flags.Args()

	run := p.asChart
	if *release {
		run = p.asRelease
	}
	ctx := context.Background()
	stack, err := auto.UpsertStackInlineSource(ctx, p.namespace, "keeper", run)
	if err != nil {
		log.Fatal(err)
	}
	if os.Args[1] == "up" {
		_, err = stack.Up(ctx, optup.ProgressStreams(os.Stdout))
	} else {
		// Like the command line, a destroy runs no program.
		stack.Workspace().SetProgram(nil)
		_, err = stack.Destroy(ctx, optdestroy.ProgressStreams(os.Stdout))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (p program) asChart(ctx *pulumi.Context) error {
	args := &helmv4.ChartArgs{
		Chart:          pulumi.String(p.chart),
		Namespace:      pulumi.String(p.namespace),
		ValueYamlFiles: pulumi.AssetOrArchiveArray{pulumi.NewFileAsset(p.values)},
		// Nothing binds a claim on a bare control plane.
		SkipAwait: pulumi.Bool(true),
	}
	if len(p.postRenderer) > 0 {
		args.PostRenderer = &helmv4.PostRendererArgs{
			Command: pulumi.String(p.postRenderer[0]),
			Args:    pulumi.ToStringArray(p.postRenderer[1:]),
		}
	}
	_, err := helmv4.NewChart(ctx, name, args)
	return err
}

func (p program) asRelease(ctx *pulumi.Context) error {
	args := &helmv3.ReleaseArgs{
		Name:           pulumi.String(name),
		Chart:          pulumi.String(p.chart),
		Namespace:      pulumi.String(p.namespace),
		ValueYamlFiles: pulumi.AssetOrArchiveArray{pulumi.NewFileAsset(p.values)},
		SkipAwait:      pulumi.Bool(true),
	}
	if len(p.postRenderer) > 0 {
		args.Postrender = pulumi.String(p.postRenderer[0])
	}
	_, err := helmv3.NewRelease(ctx, name, args)
	return err
}
