// Command pulumi-chart constructs one Chart v4 with the Kubernetes provider's own code, and
// prints as JSON the objects that it registers. A recorder stands in for the engine,
// so nothing is installed. The cluster of KUBECONFIG serves discovery.
//
//	pulumi-chart -chart DIR -namespace NS -values FILE [POST-RENDERER ARG...]
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/clients"
	chartv4 "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider/helm/v4"
	providerresource "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/cli"
)

func main() {
	chart := flag.String("chart", "", "the chart's folder")
	namespace := flag.String("namespace", "", "the chart's namespace")
	values := flag.String("values", "", "a file of values")
	flag.Parse()

	inputs, err := chartInputs(*chart, *namespace, *values, flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	objects, err := construct(inputs)
	if err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(objects); err != nil {
		log.Fatal(err)
	}
}

// chartInputs are the arguments that a program gives to a Chart.
func chartInputs(chart, namespace, valuesFile string, postRenderer []string) (*structpb.Struct, error) {
	values, err := chartutil.ReadValuesFile(valuesFile)
	if err != nil {
		return nil, fmt.Errorf("read the values: %w", err)
	}
	inputs := map[string]any{"chart": chart, "namespace": namespace, "values": values.AsMap()}
	if len(postRenderer) > 0 {
		args := []any{}
		for _, arg := range postRenderer[1:] {
			args = append(args, arg)
		}
		inputs["postRenderer"] = map[string]any{"command": postRenderer[0], "args": args}
	}
	return structpb.NewStruct(inputs)
}

func construct(inputs *structpb.Struct) ([]object, error) {
	settings := cli.New()
	config, err := settings.RESTClientGetter().ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	clientSet, err := clients.NewDynamicClientSet(config)
	if err != nil {
		return nil, err
	}
	monitor := &recorder{}
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		pulumirpc.RegisterResourceMonitorServer(s, monitor)
		return nil
	}})
	if err != nil {
		return nil, fmt.Errorf("start the recorder: %w", err)
	}
	chart := chartv4.NewChartProvider(&providerresource.ResourceProviderOptions{
		ClientSet:   clientSet,
		HelmOptions: &providerresource.HelmOptions{EnvSettings: settings},
	})
	_, err = provider.Construct(context.Background(), &pulumirpc.ConstructRequest{
		Project: "keeper", Stack: "test", Type: "kubernetes:helm.sh/v4:Chart", Name: "app",
		Inputs: inputs, MonitorEndpoint: fmt.Sprintf("127.0.0.1:%d", server.Port),
	}, nil, chart.Construct)
	if err != nil {
		return nil, fmt.Errorf("construct the chart: %w", err)
	}
	return monitor.objects, nil
}
