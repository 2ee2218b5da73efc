package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A demo that is left running should not lose its controller after the default hour.
const tokenLifetime = 7 * 24 * time.Hour

// ServiceAccountKubeconfig returns the path of a kubeconfig that connects as an
// existing service account. Like Kubeconfig, it sets no default namespace.
func (c *Cluster) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	token, err := c.client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("request a token for %s/%s: %w", namespace, name, err)
	}

	config, err := clientcmd.Load(c.env.KubeConfig)
	if err != nil {
		return "", fmt.Errorf("decode the admin's kubeconfig: %w", err)
	}
	user := config.Contexts[config.CurrentContext].AuthInfo
	config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	content, err := clientcmd.Write(*config)
	if err != nil {
		return "", fmt.Errorf("encode a kubeconfig for %s/%s: %w", namespace, name, err)
	}
	return c.writeKubeconfig(namespace+"-"+name, content)
}

// writeKubeconfig always makes a new file, as a process may be reading the last.
func (c *Cluster) writeKubeconfig(name string, content []byte) (string, error) {
	file, err := os.CreateTemp(c.Dir, name+"-*.kubeconfig")
	if err != nil {
		return "", fmt.Errorf("create a kubeconfig for %s: %w", name, err)
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("write a kubeconfig for %s: %w", name, err)
	}
	return file.Name(), nil
}
