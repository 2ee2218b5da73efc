# Written by "make compat". Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    keeper.dev/settings: '{"exclude":["legacy"],"dependencies":["namespace","crd","volume","secrets","all-secrets","chart-keeps"],"lapseAfter":"876000h0m0s"}'
  creationTimestamp: "2026-12-30T04:19:18Z"
  generation: 1
  labels:
    app.kubernetes.io/name: keeper
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:keeper.dev/settings: {}
        f:labels:
          f:app.kubernetes.io/name: {}
      f:spec:
        f:failurePolicy: {}
        f:matchConditions:
          k:{"name":"noteworthy"}:
            .: {}
            f:expression: {}
            f:name: {}
        f:matchConstraints: {}
        f:validations: {}
        f:variables:
          k:{"name":"annotations"}: {}
          k:{"name":"attached"}: {}
          k:{"name":"canary"}: {}
          k:{"name":"claim"}: {}
          k:{"name":"covered"}: {}
          k:{"name":"dialects"}: {}
          k:{"name":"exclude"}: {}
          k:{"name":"hook"}: {}
          k:{"name":"inRelease"}: {}
          k:{"name":"include"}: {}
          k:{"name":"inherited"}: {}
          k:{"name":"kept"}: {}
          k:{"name":"keptFor"}: {}
          k:{"name":"labels"}: {}
          k:{"name":"mark"}: {}
          k:{"name":"namespaces"}: {}
          k:{"name":"ref"}: {}
          k:{"name":"tagged"}: {}
          k:{"name":"target"}: {}
          k:{"name":"writers"}: {}
    manager: keeper-install
    operation: Apply
    time: "2026-12-30T04:19:18Z"
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:observedGeneration: {}
        f:typeChecking: {}
    manager: validatingadmissionpolicy-status
    operation: Apply
    subresource: status
    time: "2026-12-30T04:19:18Z"
  name: keeper-guard
  uid: f149c0ff-bcf6-44c3-80bc-9ee687816379
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      oldObject != null && (
        oldObject.metadata.?annotations[?'keeper.dev/guarded'].hasValue() ||
        oldObject.metadata.?annotations[?'keeper.dev/keep'].hasValue() ||
        oldObject.metadata.?annotations[?'helm.sh/resource-policy'].hasValue() ||
        oldObject.metadata.?annotations[?'kustomize.toolkit.fluxcd.io/prune'].hasValue() ||
        oldObject.metadata.?labels[?'kustomize.toolkit.fluxcd.io/prune'].hasValue() ||
        oldObject.metadata.?annotations[?'argocd.argoproj.io/sync-options'].hasValue() ||
        oldObject.metadata.?annotations[?'kapp.k14s.io/delete-strategy'].hasValue() ||
        oldObject.metadata.?annotations[?'cli-utils.sigs.k8s.io/on-remove'].hasValue() ||
        oldObject.metadata.?annotations[?'client.lifecycle.config.k8s.io/deletion'].hasValue() ||
        oldObject.metadata.?annotations[?'werf.io/resource-policy'].hasValue())
    name: noteworthy
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - '*'
      apiVersions:
      - '*'
      operations:
      - DELETE
      resources:
      - '*'
      scope: '*'
  validations:
  - expression: |-
      !variables.kept || has(oldObject.metadata.deletionTimestamp) ||
      (namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp))
    message: 'this object is kept; to allow its deletion run: keeper unkeep KIND/NAME
      -n NAMESPACE'
    messageExpression: |-
      variables.ref + (variables.mark == '' && variables.keptFor == 'dependents' ?
      ' is kept because kept objects depend on it; to see them run: keeper list -A (or: kubectl get retentions -A -o yaml)' :
      ' is kept by ' + (variables.mark != '' ? variables.mark : variables.keptFor != '' ? variables.keptFor : 'Keeper')) +
      '; to allow its deletion run: keeper unkeep ' + variables.target +
      ' (or: kubectl annotate --overwrite ' + variables.target + ' keeper.dev/keep=false)' +
      (variables.hook ? '; it is a Helm hook, so to reuse it install with --no-hooks' : '')
    reason: Forbidden
  variables:
  - expression: '[]'
    name: include
  - expression: '["legacy"]'
    name: exclude
  - expression: '[]'
    name: dialects
  - expression: oldObject.metadata.?labels.orValue({})
    name: labels
  - expression: oldObject.metadata.?annotations.orValue({})
    name: annotations
  - expression: oldObject.metadata.?managedFields.orValue([])
    name: writers
  - expression: request.kind.group == '' && request.kind.kind == 'PersistentVolumeClaim'
    name: claim
  - expression: '''helm.sh/hook'' in variables.annotations'
    name: hook
  - expression: variables.hook || 'meta.helm.sh/release-name' in variables.annotations
    name: inRelease
  - expression: variables.annotations[?'keeper.dev/guarded'].orValue('') == request.kind.kind
      + '/' + oldObject.metadata.name
    name: tagged
  - expression: variables.tagged && variables.annotations[?'keeper.dev/kept-in'].orValue('').matches('^[^/]+/.')
    name: attached
  - expression: |-
      'keeper.dev/keep' in variables.annotations && variables.annotations['keeper.dev/keep'].trim().lowerAscii() in ["true"] &&
        (variables.claim || !variables.hook)
        ? 'keeper.dev/keep=true' :
      'helm.sh/resource-policy' in variables.annotations && variables.annotations['helm.sh/resource-policy'].trim().lowerAscii() in ["keep"] &&
        (size(variables.dialects) == 0 || 'helm' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:helm.sh/resource-policy'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:helm.sh/resource-policy'].hasValue() && w.?manager.orValue('') != 'keeper' && !(w.?manager.orValue('') in ["helm","helm-controller","helm-operator","fleetagent"] ||
            !w.?manager.orValue('').startsWith('kubectl') && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:meta.helm.sh/release-name'].hasValue() &&
            w.?fieldsV1[?'f:metadata'][?'f:labels'][?'f:app.kubernetes.io/managed-by'].hasValue() &&
            !w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:keeper.dev/guarded'].hasValue()))) ||
         (variables.claim || variables.attached) && variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:helm.sh/resource-policy'].hasValue() && w.?manager.orValue('') in ["kubectl-annotate","kubectl-edit","kubectl-patch","keeper-mark"]))
        ? 'helm.sh/resource-policy=keep' :
      'kustomize.toolkit.fluxcd.io/prune' in variables.annotations && variables.annotations['kustomize.toolkit.fluxcd.io/prune'].lowerAscii() in ["disabled"] &&
        (size(variables.dialects) == 0 || 'flux' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:kustomize.toolkit.fluxcd.io/prune'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:kustomize.toolkit.fluxcd.io/prune'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'kustomize.toolkit.fluxcd.io/prune=disabled' :
      'kustomize.toolkit.fluxcd.io/prune' in variables.labels && variables.labels['kustomize.toolkit.fluxcd.io/prune'].lowerAscii() in ["disabled"] &&
        (size(variables.dialects) == 0 || 'flux' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:labels'][?'f:kustomize.toolkit.fluxcd.io/prune'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:labels'][?'f:kustomize.toolkit.fluxcd.io/prune'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'kustomize.toolkit.fluxcd.io/prune=disabled' :
      'argocd.argoproj.io/sync-options' in variables.annotations && variables.annotations['argocd.argoproj.io/sync-options'].split(',').exists(part, part.trim() in ["Prune=false","Delete=false"]) &&
        (size(variables.dialects) == 0 || 'argocd' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:argocd.argoproj.io/sync-options'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:argocd.argoproj.io/sync-options'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'argocd.argoproj.io/sync-options' :
      'kapp.k14s.io/delete-strategy' in variables.annotations && variables.annotations['kapp.k14s.io/delete-strategy'] in ["orphan"] &&
        (size(variables.dialects) == 0 || 'kapp' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:kapp.k14s.io/delete-strategy'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:kapp.k14s.io/delete-strategy'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'kapp.k14s.io/delete-strategy=orphan' :
      'cli-utils.sigs.k8s.io/on-remove' in variables.annotations && variables.annotations['cli-utils.sigs.k8s.io/on-remove'] in ["keep"] &&
        (size(variables.dialects) == 0 || 'kpt' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:cli-utils.sigs.k8s.io/on-remove'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:cli-utils.sigs.k8s.io/on-remove'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'cli-utils.sigs.k8s.io/on-remove=keep' :
      'client.lifecycle.config.k8s.io/deletion' in variables.annotations && variables.annotations['client.lifecycle.config.k8s.io/deletion'] in ["detach"] &&
        (size(variables.dialects) == 0 || 'kpt' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:client.lifecycle.config.k8s.io/deletion'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:client.lifecycle.config.k8s.io/deletion'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'client.lifecycle.config.k8s.io/deletion=detach' :
      'werf.io/resource-policy' in variables.annotations && variables.annotations['werf.io/resource-policy'].split(',').exists(part, part.trim() in ["skip-delete","keep"]) &&
        (size(variables.dialects) == 0 || 'werf' in variables.dialects) && (variables.claim || !variables.hook) &&
        (variables.inRelease || variables.attached) && (!variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:werf.io/resource-policy'].hasValue()) ||
          variables.writers.exists(w, w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:werf.io/resource-policy'].hasValue() && w.?manager.orValue('') != 'keeper'))
        ? 'werf.io/resource-policy' :
      ''
    name: mark
  - expression: |-
      !variables.claim &&
      oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) &&
      !variables.writers.exists(w, w.?manager.orValue('') != 'keeper' &&
        (w.?manager.orValue('') == 'helm-operator' || !w.?fieldsV1[?'f:metadata'][?'f:ownerReferences'].hasValue()) && (
        true && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:keeper.dev/keep'].hasValue() ||
        (size(variables.dialects) == 0 || 'helm' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:helm.sh/resource-policy'].hasValue() ||
        (size(variables.dialects) == 0 || 'flux' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:kustomize.toolkit.fluxcd.io/prune'].hasValue() ||
        (size(variables.dialects) == 0 || 'flux' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:labels'][?'f:kustomize.toolkit.fluxcd.io/prune'].hasValue() ||
        (size(variables.dialects) == 0 || 'argocd' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:argocd.argoproj.io/sync-options'].hasValue() ||
        (size(variables.dialects) == 0 || 'kapp' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:kapp.k14s.io/delete-strategy'].hasValue() ||
        (size(variables.dialects) == 0 || 'kpt' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:cli-utils.sigs.k8s.io/on-remove'].hasValue() ||
        (size(variables.dialects) == 0 || 'kpt' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:client.lifecycle.config.k8s.io/deletion'].hasValue() ||
        (size(variables.dialects) == 0 || 'werf' in variables.dialects) && w.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:werf.io/resource-policy'].hasValue()))
    name: inherited
  - expression: |-
      [string(request.kind.group == '' && request.kind.kind == 'Namespace' ? oldObject.metadata.name : oldObject.metadata.?namespace.orValue('')),
      string(variables.annotations[?'meta.helm.sh/release-namespace'].orValue(''))].filter(n, n != '')
    name: namespaces
  - expression: |-
      size(variables.namespaces) == 0 ? size(variables.include) == 0 :
      variables.namespaces.all(n, !(n in variables.exclude) && (size(variables.include) == 0 || n in variables.include))
    name: covered
  - expression: oldObject.metadata.name == 'keeper-guard-check' && request.kind.group
      == '' && request.kind.kind == 'ConfigMap' && request.namespace == 'keeper-system'
    name: canary
  - expression: |-
      (variables.tagged || variables.mark != '' && !variables.inherited) &&
      variables.annotations[?'keeper.dev/keep'].orValue('').trim().lowerAscii() != 'false' &&
      (variables.canary ? request.dryRun : variables.covered)
    name: kept
  - expression: 'variables.tagged && variables.annotations[?''keeper.dev/kept-for''].orValue('''').matches(''^[
      -~]{1,400}$'') ? string(variables.annotations[?''keeper.dev/kept-for''].orValue(''''))
      : '''''
    name: keptFor
  - expression: 'request.kind.kind.lowerAscii() + (request.kind.group == '''' ? ''''
      : ''.'' + request.kind.group) + ''/'' + oldObject.metadata.name'
    name: ref
  - expression: |-
      (variables.ref.matches('^[A-Za-z0-9_./:@-]+$') ? variables.ref : "'" + variables.ref.replace("'", "'\\''").replace('\n', ' ') + "'") +
      (has(oldObject.metadata.namespace) ? ' -n ' + oldObject.metadata.namespace : '')
    name: target
status:
  observedGeneration: 1
  typeChecking: {}
