package fanout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// Plugins runs the exec credential plugins of kubeconfigs. client-go would too, but it cannot end one that
// hangs, and that process would then hold the pipe of a script open long after Keeper has given up on it.
type Plugins struct {
	// Stderr gets what the plugins say, such as where to log in.
	Stderr io.Writer

	// runs has one for each distinct call, so that the contexts of one user log in once.
	runs     sync.Map
	printing sync.Mutex
}

// pluginError is a failure that comes before any request to the cluster.
type pluginError struct{ error }

// logIn returns a copy of the configuration, with the plugin's credential in place of the plugin.
func (p *Plugins) logIn(ctx context.Context, config *rest.Config) (*rest.Config, error) {
	plugin, result := config.ExecProvider, rest.CopyConfig(config)
	result.ExecProvider = nil
	// As in kubectl, a credential in the kubeconfig itself comes first.
	if plugin == nil || config.BearerToken+config.BearerTokenFile+config.Username+config.CertFile != "" || len(config.CertData) > 0 {
		return result, nil
	}
	if plugin.InteractiveMode == api.AlwaysExecInteractiveMode {
		return nil, fmt.Errorf("its credential plugin %s needs the terminal for itself; give it interactiveMode: IfAvailable, or use --context", plugin.Command)
	}
	environment, err := pluginEnvironment(config)
	if err != nil {
		return nil, err
	}
	run, _ := p.runs.LoadOrStore(fmt.Sprintf("%q %q %q", plugin.Command, plugin.Args, environment),
		sync.OnceValues(func() (*authenticationv1.ExecCredentialStatus, error) { return p.run(ctx, plugin, environment) }))
	credential, err := run.(func() (*authenticationv1.ExecCredentialStatus, error))()
	if err != nil {
		return nil, pluginError{fmt.Errorf("its credential plugin %s %w", plugin.Command, err)}
	}
	result.BearerToken = credential.Token
	if credential.ClientCertificateData != "" {
		result.CertData, result.KeyData = []byte(credential.ClientCertificateData), []byte(credential.ClientKeyData)
	}
	return result, nil
}

// pluginEnvironment lists the variables that a plugin gets besides Keeper's own. Both versions of the protocol have the same fields.
func pluginEnvironment(config *rest.Config) (environment []string, err error) {
	var request authenticationv1.ExecCredential
	request.APIVersion, request.Kind = config.ExecProvider.APIVersion, "ExecCredential"
	if config.ExecProvider.ProvideClusterInfo {
		about, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		request.Spec.Cluster = &authenticationv1.Cluster{}
		if err := authenticationv1.Convert_clientauthentication_Cluster_To_v1_Cluster(about, request.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	for _, variable := range config.ExecProvider.Env {
		environment = append(environment, variable.Name+"="+variable.Value)
	}
	info, err := json.Marshal(request)
	return append(environment, "KUBERNETES_EXEC_INFO="+string(info)), err
}

// run gives errors that follow the plugin's name, and that never quote its output.
func (p *Plugins) run(ctx context.Context, plugin *api.ExecConfig, environment []string) (*authenticationv1.ExecCredentialStatus, error) {
	cmd := exec.CommandContext(ctx, filepath.Clean(plugin.Command), plugin.Args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), environment...), pluginOutput{p}
	cmd.WaitDelay = 200 * time.Millisecond // a browser that it has started may keep its streams
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("has not answered")
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New(strings.TrimSpace("is not installed. " + strings.Join(strings.Fields(plugin.InstallHint), " ")))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, fmt.Errorf("has failed: %w", err)
	}
	var answer authenticationv1.ExecCredential
	if yaml.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientCertificateData == "" {
		return nil, errors.New("has printed no credential")
	}
	return answer.Status, nil
}

// pluginOutput is no file, so each plugin gets a pipe of its own in place of Keeper's standard error.
type pluginOutput struct{ *Plugins }

func (o pluginOutput) Write(text []byte) (int, error) {
	o.printing.Lock()
	defer o.printing.Unlock()
	return o.Stderr.Write(text)
}
