package main

import (
	"context"
	"fmt"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// object is a child of the chart, as the provider registered it.
type object struct {
	Kind           string `json:"kind"`
	Name           string `json:"name"`
	RetainOnDelete bool   `json:"retainOnDelete"`
}

// recorder is a resource monitor that notes each registration and does nothing with it.
type recorder struct {
	pulumirpc.UnimplementedResourceMonitorServer
	mu      sync.Mutex
	objects []object
}

func (*recorder) SupportsFeature(context.Context, *pulumirpc.SupportsFeatureRequest) (*pulumirpc.SupportsFeatureResponse, error) {
	return &pulumirpc.SupportsFeatureResponse{HasSupport: true}, nil
}

func (r *recorder) RegisterResource(_ context.Context, req *pulumirpc.RegisterResourceRequest) (*pulumirpc.RegisterResourceResponse, error) {
	response := &pulumirpc.RegisterResourceResponse{
		Urn:    fmt.Sprintf("urn:pulumi:test::keeper::%s::%s", req.GetType(), req.GetName()),
		Object: req.GetObject(),
	}
	if req.GetCustom() {
		response.Id = req.GetName()
		fields := req.GetObject().GetFields()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.objects = append(r.objects, object{
			Kind:           fields["kind"].GetStringValue(),
			Name:           fields["metadata"].GetStructValue().GetFields()["name"].GetStringValue(),
			RetainOnDelete: req.GetRetainOnDelete(),
		})
	}
	return response, nil
}

func (*recorder) RegisterResourceOutputs(context.Context, *pulumirpc.RegisterResourceOutputsRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}
