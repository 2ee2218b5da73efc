// Command pulumi-resource-kubernetes is Pulumi's Kubernetes provider. Its own main
// package cannot be built from its module, which lacks the generated schema. A Go
// program does not ask for that.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

func main() {
	provider.Serve("kubernetes", "4.24.0", nil, nil)
}
