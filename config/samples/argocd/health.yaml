# Health checks for Keeper's policies. Without them, Argo CD takes an Application for Healthy whatever its policies say.
# Add these keys to argocd-cm, or run:
#   kubectl patch configmap argocd-cm -n argocd --patch-file config/samples/argocd/health.yaml
data:
  resource.customizations.health.keeper.dev_KeepPolicy: &check |
    local status = obj.status or {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then
        local message = condition.reason .. ": " .. condition.message
        if condition.reason == "NotObserved" or condition.reason == "Progressing" then
          return {status = "Progressing", message = message}
        elseif status.observedGeneration == obj.metadata.generation then
          return {status = condition.status == "True" and "Healthy" or "Degraded", message = message}
        end
      end
    end
    return {status = "Progressing", message = "Keeper's controller has not looked at this version of the policy yet."}
  resource.customizations.health.keeper.dev_ClusterKeepPolicy: *check
  resource.customizations.health.keeper.dev_TrashPolicy: *check
