package world

import (
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Contexts merges kubeconfig files, each under the name of a context. It returns the flag that makes a command use the result.
func (s *Story) Contexts(current string, kubeconfigs map[string]string) (flag string) {
	s.Helper()
	merged := api.NewConfig()
	for name, path := range kubeconfigs {
		config, err := clientcmd.LoadFromFile(path)
		s.Check(err)
		context := config.Contexts[config.CurrentContext]
		merged.Clusters[name], merged.Contexts[name] = config.Clusters[context.Cluster], &api.Context{Cluster: name}
		if user := config.AuthInfos[context.AuthInfo]; user != nil {
			merged.AuthInfos[name], merged.Contexts[name].AuthInfo = user, name
		}
	}
	merged.CurrentContext = current
	text, err := clientcmd.Write(*merged)
	s.Check(err)
	return "--kubeconfig=" + s.File(string(text))
}
