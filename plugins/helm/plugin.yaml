# Makes `keeper post-render` a post-renderer of Helm 4: helm install --post-renderer keeper
apiVersion: v1
type: postrenderer/v1
name: keeper
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    # A keeper in the plugin's folder comes before the one on PATH.
    - command: env
      args: ["PATH=${HELM_PLUGIN_DIR}:${PATH}", keeper, post-render]
    - os: windows
      command: keeper
      args: [post-render]
