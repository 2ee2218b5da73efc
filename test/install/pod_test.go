package install

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

// anyUser is like one that OpenShift picks. No image has it in /etc/passwd.
const anyUser = "1000680000"

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// worksAsAPod is works for a controller that has only what its pod would: the image's files, read-only, the Deployment's arguments and
// environment, an arbitrary user, and the service account's token. It shares the machine's network, so its two ports are moved to loopback.
func worksAsAPod(s *world.Story, root, entrypoint string) {
	s.Helper()
	bwrap := optional(s, toolbox.Bubblewrap)
	if out, err := exec.CommandContext(s.Context(), bwrap, "--unshare-user", "--ro-bind", "/", "/", "true").CombinedOutput(); err != nil {
		fmt.Printf("skipped %s: bubblewrap cannot work here: %v %s\n", s.Name(), err, out)
		s.SkipNow()
	}
	pod := podOf(s, deployment)
	container := pod.Spec.Containers[0]
	for _, mountPoint := range []string{accountFolder, "/proc", "/dev"} {
		develop(s, root, nil, "chmod", "-R", "u+w", ".")
		s.Check(os.MkdirAll(filepath.Join(root, mountPoint), 0o755))
	}
	args := []string{
		"--unshare-user", "--uid", anyUser, "--gid", "0", "--cap-drop", "ALL", "--unshare-pid", "--as-pid-1", "--die-with-parent",
		"--unshare-uts", "--hostname", pod.Name, "--chdir", "/", "--clearenv",
		"--ro-bind", root, "/", "--ro-bind", tokenFolder(s, pod), accountFolder, "--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev",
	}
	for name, value := range environmentOf(s, container) {
		args = append(args, "--setenv", name, value)
	}
	c, err := s.SpawnCommand(s.Context(), bwrap, append(append(args, entrypoint), container.Args...)...)
	s.Check(err)
	s.Cleanup(func() {
		if s.Failed() {
			s.Log(c.Log())
		}
		c.Kill()
	})
	s.Eventually(func() error { return errors.Join(c.Ready(s.Context()), c.Healthy(s.Context())) })
	claimSurvives(s)

	// A kubelet sends its signal to the container's first process, which is bubblewrap's child.
	child, err := strconv.Atoi(strings.TrimSpace(string(read(s, fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", c.PID())))))
	s.Check(err)
	s.Check(syscall.Kill(child, syscall.SIGTERM))
	<-c.Done()
	leaseIsFree(s)
}

// tokenFolder makes the folder that a kubelet mounts for the pod's service account.
func tokenFolder(s *world.Story, pod corev1.Pod) string {
	s.Helper()
	folder, token := s.TempDir(), kubectl(s, "create", "token", pod.Spec.ServiceAccountName, "-n", pod.Namespace).OK()
	for name, content := range map[string][]byte{"token": []byte(strings.TrimSpace(token)), "namespace": []byte(pod.Namespace), "ca.crt": s.Config.CAData} {
		s.Check(os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	return folder
}

func environmentOf(s *world.Story, container corev1.Container) map[string]string {
	s.Helper()
	server, err := url.Parse(s.Config.Host)
	s.Check(err)
	variables := map[string]string{"KUBERNETES_SERVICE_HOST": server.Hostname(), "KUBERNETES_SERVICE_PORT": server.Port(), "HOME": "/"}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			variables[variable.Name] = variable.Value
		case from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory":
			variables[variable.Name] = strconv.FormatInt(container.Resources.Limits.Memory().Value(), 10)
		default:
			s.Fatalf("this test does not know where %s comes from", variable.Name)
		}
	}
	return variables
}
