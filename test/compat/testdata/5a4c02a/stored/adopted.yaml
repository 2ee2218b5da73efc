# Written by "make compat". Do not edit.
namespace: adopted
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/adopted
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:30Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: adopted
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:kubernetes.io/metadata.name: {}
      manager: compat.test
      operation: Update
      time: "2026-12-30T04:19:30Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.sh/resource-policy: {}
            f:keeper.dev/guarded: {}
            f:keeper.dev/kept-for: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:52Z"
    name: adopted
    uid: daeea87b-2bb4-49c2-85fb-94a97181b08e
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: PersistentVolumeClaim/db-data
      keeper.dev/kept-for: keeper adopt
      meta.helm.sh/release-name: orders
      meta.helm.sh/release-namespace: adopted
    creationTimestamp: "2026-12-30T04:19:32Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app.kubernetes.io/managed-by: Helm
      keeper.dev/guard: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:32Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
            f:keeper.dev/guarded: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:53Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/kept-for: {}
            f:meta.helm.sh/release-name: {}
      manager: keeper-adopt
      operation: Update
      time: "2026-12-30T04:19:55Z"
    name: db-data
    namespace: adopted
    uid: 992f447f-2ce3-4112-97d1-b6b47279ceab
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  data:
    password: Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5
  kind: Secret
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Secret/db-auth
      keeper.dev/kept-for: keeper keep release/db
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: adopted
    creationTimestamp: "2026-12-30T04:19:32Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      keeper.dev/guard: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:stringData:
          f:password: {}
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:32Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
            f:keeper.dev/guarded: {}
            f:keeper.dev/kept-for: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:52Z"
    name: db-auth
    namespace: adopted
    uid: 3493af4e-add0-484e-85ce-364ba19b3fd7
  type: Opaque
- apiVersion: keeper.dev/v1alpha1
  kind: KeepPolicy
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"keeper.dev/v1alpha1","kind":"KeepPolicy","metadata":{"annotations":{},"name":"claims","namespace":"adopted"},"spec":{"keep":[{"kind":"pvc"}]}}
    creationTimestamp: "2026-12-30T04:19:53Z"
    generation: 1
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:keep: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:53Z"
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:objects: {}
          f:observedGeneration: {}
          f:overridden: {}
          f:releases: {}
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:56Z"
    name: claims
    namespace: adopted
    uid: 845949c2-79a4-41b0-8c06-d868f4693504
  spec:
    keep:
    - kind: pvc
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:53Z"
      message: 'The policy keeps nothing: no object of a Helm release matches it.'
      observedGeneration: 1
      reason: NoMatch
      status: "True"
      type: Ready
    objects: 0
    observedGeneration: 1
    overridden: 0
    releases: 0
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:52Z"
    generation: 5
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:keep: {}
          f:wishes: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:56Z"
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:dependencies: {}
          f:kept: {}
          f:objects: {}
          f:observedGeneration: {}
          f:release: {}
          f:sealing: {}
          f:tool: {}
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:56Z"
    name: db
    namespace: adopted
    uid: cb2479c9-bdcf-4233-a3fc-0c5e1c93ccb0
  spec:
    keep:
    - kind: Secret
    wishes:
    - causes:
      - reason: Release
        source: keeper keep release/db
      - holder:
          kind: PersistentVolumeClaim
          name: db-data
          namespace: adopted
        reason: Dependency
        source: holds PersistentVolumeClaim adopted/db-data
      kind: Secret
      name: db-auth
      namespace: adopted
      uid: 3493af4e-add0-484e-85ce-364ba19b3fd7
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:56Z"
      message: 1 object is kept.
      observedGeneration: 5
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: adopted
      reason: Dependency
      source: holds Secret adopted/db-auth
      state: Guarded
    kept: 1
    objects:
    - kind: Secret
      name: db-auth
      namespace: adopted
      reason: Dependency
      source: holds PersistentVolumeClaim adopted/db-data
      state: Orphaned
    observedGeneration: 5
    release: gone
    sealing: early
    tool: Helm
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:56Z"
    generation: 1
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:wishes: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:56Z"
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:dependencies: {}
          f:kept: {}
          f:objects: {}
          f:observedGeneration: {}
          f:release: {}
          f:sealing: {}
          f:tool: {}
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:56Z"
    name: orders
    namespace: adopted
    uid: 9421f744-1e8b-4401-af76-bffacadb752d
  spec:
    wishes:
    - causes:
      - reason: Recovered
        source: keeper adopt
      kind: PersistentVolumeClaim
      name: db-data
      namespace: adopted
      uid: 992f447f-2ce3-4112-97d1-b6b47279ceab
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:56Z"
      message: 1 object is kept.
      observedGeneration: 1
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: adopted
      reason: Dependency
      source: holds PersistentVolumeClaim adopted/db-data
      state: Guarded
    kept: 1
    objects:
    - kind: PersistentVolumeClaim
      name: db-data
      namespace: adopted
      reason: Recovered
      source: keeper adopt
      state: Orphaned
    observedGeneration: 1
    release: gone
    sealing: early
    tool: Helm
rendered:
  sh.helm.release.v1.db.v1:
    manifest: |+
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: Secret
      metadata:
        name: db-auth
      stringData:
        password: correct-horse-battery
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: db-config
      data:
        message: "hello"
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: db-data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi

