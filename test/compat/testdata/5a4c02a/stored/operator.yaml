# Written by "make compat". Do not edit.
namespace: operator
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/operator
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:37Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: operator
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
      time: "2026-12-30T04:19:37Z"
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
      time: "2026-12-30T04:19:45Z"
    name: operator
    uid: 2da0133c-d122-406e-930e-618793fa0c52
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    creationTimestamp: "2026-12-30T04:19:37Z"
    generation: 1
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:conversion:
            .: {}
            f:strategy: {}
          f:group: {}
          f:names:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:scope: {}
          f:versions: {}
      manager: compat.test
      operation: Update
      time: "2026-12-30T04:19:37Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kube-apiserver
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:37Z"
    name: apps.operator.example.com
    uid: d7a666f3-fdc7-4d3d-9f2d-b4d970c44826
  spec:
    conversion:
      strategy: None
    group: operator.example.com
    names:
      kind: App
      listKind: AppList
      plural: apps
      singular: app
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        status: {}
  status:
    acceptedNames:
      kind: App
      listKind: AppList
      plural: apps
      singular: app
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:37Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-30T04:19:37Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: PersistentVolumeClaim/db-data
      keeper.dev/kept-for: App operator/db
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: operator
    creationTimestamp: "2026-12-30T04:19:41Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app.kubernetes.io/managed-by: Helm
      helm.sdk.operatorframework.io/chart: app
      keeper.dev/guard: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
            f:helm.sdk.operatorframework.io/chart: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:volumeMode: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-30T04:19:41Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T04:19:41Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/guarded: {}
            f:keeper.dev/kept-for: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:45Z"
    name: db-data
    namespace: operator
    uid: 0ce55740-e5e8-481f-bd3a-541952295a26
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
    release: SDRzSUFBQUFBQUFDLzZSV1czUGlPaEwrS3lydHcrNVdRV0liU0FaWDdRTTR3eTBFVGlCamdZZXBMZDJ3SFNSWmE4a2tNSlgvdmlWREx1Zk1tYTA5Tlc5VzYxUDMxMSszVy9vT0ZaWWNocEFSMklDNTJoWXcvQTYzZVduc3Z4blhvamh3QmtNWWVNRlYwdythTGUvQmE0ZCtOMng3RjRFZkJPMmcvZWtxZ1EwbzhGODh3TGpnOWlmUTFrVzc3WGU5OXFmZ2hEUzB6TFhOQ3dWRGVPUE81WVVDdVFLNkxOS1NHd1ArVVpUQTVJSXJLdzVnaTNQQjJUOWhBeHFMYldWZ0NDdVZLMk94RUxsSzRVc0QwZ3lYMWlVcXVjVU1XK3krejBKZ3JXRUQ3bmxwVGdIOUMrL0MrNEZHRHhpSmhRRHVNTUdHLzkyQXA2SzBHU2kyb0NDUG5GclRBTnVpQkRiandISmpEY0NLMVN2R1pRRWJFT3M4Zmd1eUR4d3RVZEFkREZVbFJBTmFMclhBbGhzWWZuM2o5bWE4eEZwZkhMQVVqbGpOSC9LV3NlTm9VYTJSTDhZM1JYY2NkZEFhUGZ2SjZxNUtWR3pJc0pNUjlDWGRSdjFkZ3BLTW9XZHZISFdXQ1hvVzY5Vk1USGZuL1pWM3UxNzFkU3pqQXczRW5qd1dLWHY4ZklzRFVTVTNSWG9mZEt0RUN2V0FCaytSOUFVYkRuYnIxU0ticDBVNlBzVzRHby9zOVJ1WGtkK2RvdG1leUVRblQvb0QxaGUwTmN1UzRCWC96cGVnK0VpRGdVcVcvVS9qMGNBbnJVWHRKOG85TzczWEdSMEtsS3dtUjR5NjFUenZCM2YzdXNTb3M1dm4vWWNFelE3SjZ2NldvTmhibzBYR2hwK3ZvcnlYRWptd3lVT1I4cFpKSjhPM1hPMTZGWHU0cDQ5c05ORkVzczl2L0ViOWpMWm1MZEthT0wrUHBEVTVKR2ptVFZHMnAyb21wbWlTc2RGQ1VMVzdyYlVmTWMyR2FUb1ZTVVpHc2FDSHppTVpEalJaOXJ2YmUzM05EMTZLMFRxZHlyaGFvNGxKMEgydDlYVHAyVWdPbm5DY0NLcG1tZ1R0cS9Gby9SeEpxNG04dnhvUCtyV2R0aGFDcUFVaXdiTlBVSHhUKzc3WE5sa3RzbVE0OE5ZUHhlMDQ2dGVhei9QK05ULzBkblhPTHY3U3IzVjNPdnlPcTN6TzFqSTI5T0E0dXBxYzE4ZmlqRnZzRVJwWUV2V3E4ZWdwSlZKVXlUQ3VXTlR6VHZVNCt4dkdWUktkZll6czlYVFpiK0hWb2hoSG5Zekl6cDROQjU2cjFYdWNRVVZrMTF1dkZwb0VuZU9KcjVleVlUZFpJOStNbzdicjA4clZORUVkYjN4ejBtb2NuWEFKNnV6cStHcjJsS0M3dXI1ck5IdE1WclBqQStydWt0WGQxWGhnbHdrYTdPTFdSTE5oL0J1Uk03SDZrVjl3MHZQTHEvL3pPcDUvMExINmVhNFRRWU91VCtWTTBLUFR2M2V5cldKQlc0dGozVWZPRnZXUGJOZzlyQkVUODd6M3ZBak9QZlBtUy84aHI1cWpUdkplRmN1QllTZytUdVhrUUFJclNGN0h0dFBsLy81UHZ3VHhnVW54bVB6L1BaSlQyUzBUMUw2bHJiNVkxL24wbjBocjRybCtRQzFiZjgvelhtZitzT3ZNVno0Nzh4UkVudXB6NnBsSlJpUVR2NXMvcTh5ajh2Tjd2eXQ3UFI0dG51cStpajZjZmRmMlgvRGxXd1B1c2FqY0NQd09TVm5zdUlMaEZndkRHNUFLbkV0bngwb1ZGcnVwN0dBdkRjZ1ZKc0pkTExhc3VMdVlDQmZuclgwaHFucU91bUhMbjIySllmajFXd051S3lIT0V4WTJvT1RHNE5RdE1pNUU0YkNHWmx6aTE5Rzh6WVhqNUJZdkRTaXh5cmZjV0JqQ1pyTzVVWDhEeTZJcUtROEIxdnJ5eDRtOVVlK1RQd1I3ZjZOMnVXSWhXSEphY3J0UnIxZFN1RkVBT0ZZaFlLU0pLNXR0bExGbHJ0S2IxMTJOalhrcVNoWUNXcFFscDdhWkZhWGhUWUt0NWVWaG8zNkpVRlNvYlo3ZVlmMHpUclFHYk5UYnpsbTVFR3hPMG0zZ0wxS1k1dWJQRmRuQTN4emFXSzVzWEZjMWNnMXh5VWpUSVYxZ0FENjBSbjBVZ0l3TGVXR3l5NUtibWs5VEZ5S25oeERzT05jbmlQdmk1UVhqKzB2RHNRZ0I0eXJuYktOeXk2WHowd1IvNUFyQWllMmZVanJwOGlHQkR3TFdWQlVBUm5ONjNzT1VjbVB1Q3NaTkNMNHVPR2FvekMyZks4cS9uUkN2M0Y5emNwYi9WTzZGOFdZQXdOaWlyQ3ZoRC9PTit2aWU4UnYxWThKb1RGMkxGNXFYMkJZbGZQbHZBQUFBLy8rUUthZy9DZ29BQUE9PQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:19:41Z"
    labels:
      modifiedAt: "1798604381"
      name: db
      owner: helm
      status: uninstalling
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:labels:
            .: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"8f638d6a-02f0-465e-88d6-209bdeb1fe71"}: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-30T04:19:43Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:46Z"
    name: sh.helm.release.v1.db.v1
    namespace: operator
    ownerReferences:
    - apiVersion: operator.example.com/v1
      blockOwnerDeletion: true
      controller: true
      kind: App
      name: db
      uid: 8f638d6a-02f0-465e-88d6-209bdeb1fe71
    uid: 3a27c320-87c4-469a-b0dd-1f86a412f0f2
  type: helm.sh/release.v1
- apiVersion: operator.example.com/v1
  kind: App
  metadata:
    annotations:
      helm.sdk.operatorframework.io/uninstall-wait: "true"
      keeper.dev/keep-children: pvc
      keeper.dev/retry: keeper-8ff78ad8
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"operator.example.com/v1","kind":"App","metadata":{"annotations":{"helm.sdk.operatorframework.io/uninstall-wait":"true","keeper.dev/keep-children":"pvc"},"name":"db","namespace":"operator"},"spec":{}}
    creationTimestamp: "2026-12-30T04:19:39Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-30T04:19:42Z"
    finalizers:
    - helm.sdk.operatorframework.io/uninstall-release
    generation: 2
    managedFields:
    - apiVersion: operator.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.sdk.operatorframework.io/uninstall-wait: {}
            f:keeper.dev/keep-children: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:39Z"
    - apiVersion: operator.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.sdk.operatorframework.io/uninstall-release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-30T04:19:41Z"
    - apiVersion: operator.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions: {}
          f:deployedRelease:
            .: {}
            f:name: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:43Z"
    - apiVersion: operator.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/retry: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:46Z"
    - apiVersion: operator.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:deployedRelease:
            f:manifest: {}
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:46Z"
    name: db
    namespace: operator
    uid: 8f638d6a-02f0-465e-88d6-209bdeb1fe71
  spec: {}
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:40Z"
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-30T04:19:41Z"
      reason: InstallSuccessful
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-30T04:19:43Z"
      message: 'failed to delete release: db'
      reason: UninstallError
      status: "True"
      type: ReleaseFailed
    deployedRelease:
      manifest: |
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
        kind: List
        metadata:
          name: "PersistentVolumeClaim/db-data"
          annotations:
            helm.sh/resource-policy: keep
            keeper.dev/seal: denied
        items:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: db-data
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 1Gi
      name: db
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:45Z"
    generation: 1
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:parent:
            .: {}
            f:group: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
          f:wishes: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:45Z"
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
            k:{"type":"Reconciling"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:dependencies: {}
          f:kept: {}
          f:notices: {}
          f:objects: {}
          f:observedGeneration: {}
          f:release: {}
          f:revision: {}
          f:sealing: {}
          f:tool: {}
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:46Z"
    name: db
    namespace: operator
    uid: 00e3d8aa-0e80-4dad-a2d2-fd62464905b6
  spec:
    parent:
      group: operator.example.com
      kind: App
      name: db
      namespace: operator
    wishes:
    - causes:
      - reason: Parent
        source: App operator/db
      kind: PersistentVolumeClaim
      marks:
      - key: helm.sh/resource-policy
        value: keep
      name: db-data
      namespace: operator
      uid: 0ce55740-e5e8-481f-bd3a-541952295a26
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:46Z"
      message: 'The guard refuses the first attempt to uninstall release operator/db,
        so helm-operator reports one failure. That is expected: Keeper then lets the
        uninstall finish without the kept objects.'
      observedGeneration: 1
      reason: UninstallRetrying
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:19:46Z"
      message: 'The guard refuses the first attempt to uninstall release operator/db,
        so helm-operator reports one failure. That is expected: Keeper then lets the
        uninstall finish without the kept objects.'
      observedGeneration: 1
      reason: UninstallRetrying
      status: "False"
      type: Ready
    dependencies:
    - kind: Namespace
      name: operator
      reason: Dependency
      source: holds PersistentVolumeClaim operator/db-data
      state: Guarded
    kept: 1
    notices:
    - message: 'The guard refuses the first attempt to uninstall release operator/db,
        so helm-operator reports one failure. That is expected: Keeper then lets the
        uninstall finish without the kept objects.'
      reason: UninstallRetrying
    objects:
    - kind: PersistentVolumeClaim
      name: db-data
      namespace: operator
      reason: Marked
      source: helm.sh/resource-policy=keep
      state: Sealed
    observedGeneration: 1
    release: uninstalling
    revision: 1
    sealing: late
    tool: helm-operator
rendered:
  sh.helm.release.v1.db.v1:
    manifest: |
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
