# Written by "make compat". Do not edit.
namespace: marks
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/marks
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:19Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: marks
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
      time: "2026-12-30T04:19:19Z"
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
      time: "2026-12-30T04:19:44Z"
    name: marks
    uid: 7a4bca3f-40e5-4428-ad88-d85f26b56875
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","kind":"PersistentVolume","metadata":{"annotations":{},"name":"marks"},"spec":{"accessModes":["ReadWriteOnce"],"capacity":{"storage":"1Gi"},"claimRef":{"name":"db-data","namespace":"marks"},"csi":{"driver":"volumes.invalid","volumeHandle":"marks"}}}
    creationTimestamp: "2026-12-30T04:19:20Z"
    finalizers:
    - kubernetes.io/pv-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:claimRef:
            .: {}
            f:name: {}
            f:namespace: {}
          f:csi:
            .: {}
            f:driver: {}
            f:volumeHandle: {}
          f:persistentVolumeReclaimPolicy: {}
          f:volumeMode: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:20Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:claimRef:
            f:apiVersion: {}
            f:kind: {}
            f:resourceVersion: {}
            f:uid: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-30T04:19:22Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:22Z"
    name: marks
    uid: 9e29a05d-5cea-41a4-a145-0282619a292c
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: db-data
      namespace: marks
      resourceVersion: "283"
      uid: 0917cbef-aa3d-4460-96ec-be017bc6bef9
    csi:
      driver: volumes.invalid
      volumeHandle: marks
    persistentVolumeReclaimPolicy: Retain
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-30T04:19:22Z"
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: PersistentVolumeClaim/db-data
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: marks
      pv.kubernetes.io/bind-completed: "yes"
    creationTimestamp: "2026-12-30T04:19:22Z"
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
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
          f:volumeName: {}
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:22Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:pv.kubernetes.io/bind-completed: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-30T04:19:22Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:22Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T04:19:43Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/guarded: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:45Z"
    name: db-data
    namespace: marks
    uid: 0917cbef-aa3d-4460-96ec-be017bc6bef9
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
    volumeName: marks
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: PersistentVolumeClaim/logs-db-0
      keeper.dev/kept-in: marks/db
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"annotations":{},"labels":{"app":"db"},"name":"logs-db-0","namespace":"marks"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}
    creationTimestamp: "2026-12-30T04:19:23Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
      keeper.dev/guard: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:volumeMode: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:23Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T04:19:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/guarded: {}
            f:keeper.dev/kept-in: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:45Z"
    name: logs-db-0
    namespace: marks
    uid: 9f52a0e2-018b-46d0-8480-630ae7b0135c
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
      keeper.dev/kept-for: dependents
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: marks
    creationTimestamp: "2026-12-30T04:19:22Z"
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
      time: "2026-12-30T04:19:22Z"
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
      time: "2026-12-30T04:19:45Z"
    name: db-auth
    namespace: marks
    uid: f17d85cc-c901-40fe-ae25-89017bcda817
  type: Opaque
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLyt4WFcyL3J1QkgrS3dMM29TOTJva3VjSEF2b1EreHpmSXRqYit3Y3lkWnhzQ0FwV2xKTVVxeElPYkVELy9lQ2xHL1prNmJ0TG9vQ1JRMC9pTlJvNXB0dlBzNUliNEJEUm9BUFlnUnFJT1BMSFBodllKa1ZVdjBXRTBIekRZbUJEMXpidmE0N2J0MnpIKzByMzJuNnJuUGgyRGVlN1Y0NUVhZ0JDdjg5KzVoSVhHUkNaVGtIUHVoenFTQ2xGczZab0VRUlVBTlNRVlZLamV2Z2RGY0RPSVdGMHZnWVVUQ0dDdXJyUFg0b0JLaUJOU2xrNWRPNXNDL3NueUxkV3BMcFNQcGhCQ1g1aTdSZThrS2xWcjYwY3ZSTXNKSTFhNWtYbGtxSnBZaFUwb0k4TnF1WXNCelVBQlJaY0F5eWRqVXNtdU1WOEhsSmFRMG93Z1NGaWtqZy96aGlPMjVlUWlFdU5wQlJEY3pnQjhTVHF0K2VsUFBRb2YydmViUGZib1R6OE5XSlp2ZGx4QU9KdW8wVWhkK1RaYnUxaXNJb2pjTlh1OTl1VEtQd2xjNW5JenBjN2UvUDdMdjVyQ1VDRm15d1M5Zm9PVS9pNTI5MzBLVmw5RFZQSHR4bUdUSEtIOFBPUzVzNU5PNTJWdlBaSkIwbmVkS3ZZbHozZStybWlLWG5OSWZoYUkxWUpLSVhjV2JyVU95TjBzZzkySi93b2pEWVlyZkRvMm5yUzcvWGNaQTNNWDdhbWEyR0R5TEZYUnBHczhFV2hzMXluTFhjK3dkUndMQ3hHbWV0eHlnY2JhTFp3eDBLQTNzZVR0SzQrKzI2bmQwbWlIVlU5SmdueEpQSm9Idk1WYzFuZ1ExdnhUYnVEUVJpOGJjanZsNHJ4ZDdJUTk1QSszMUczbUFUaFNON0dLWnJ6RWQwR0E3U3VEZWhtSy91RFBlOVdNVGRKQm5TS0VXOWdPSk40eGwxT3dKTlc4M2xnN2doR3p1QjRUd1pzcUNjaHdNWmhRK0c2K0hVVm0zV2VZRkJSREVmQ2VSZVhmZDc4OWMyVXdLeGgrdCtwMlgyc1RlaGlFOUM1TDQ2S0F5K0d0OFBRa1d6U1JwMU8vYjhNYi9ydDF1RzgzSFd1aUdiMjVYSldjZWZPb1ozemNNN3JPdzFuYk5BNG8zR3FHdXlYMi96dmQxa0hZWWRoZHEzWmIvM2tpQkd5NmdibEhINzFxN3FzZmZYRGNxb3ZmZlJVemZEYWN1RHMwbmViemRTeEJycnVOdXhkYTFPY1RvbFlrMTdQcHNJNURhMkZWNDdpYnZOYUI0NnN0Kyswam90ZFUyanNHSDN2MVpjOWR1VlhSUTJWaVkrSDcxRTRiMnA3endjUFVlejBmWXhiSzZpMmYxMXY2T21VZGhaQmQ1QXhOM2dWOFJHZFBZelByZmk4L3ZCLzM0ZGpNOTRMUDl4cmdPSzNhYUQyWWppcmViL3R0cWJCUlI3azYzUmtkNXJ0N1p4dDdtWmh6RWRaN2V2RTNldm1hTXY4YnU4REVZUlpiZGx3RG95RG9QdGtBMDJ5RlVVWlNhMkdrNC9QNmZmM1dBVE0vb2MvZXNheVRCckZsRjRkWWU5RnAyYmZGb3Z5QnZZV2craHA4ejFPTHR0akI5WGpmSE1pZmM0S1dKVmZTck5ERkxFWXZxdS84eFNHN052SjcxemRkUHZUVjZNcnRwbno1NjQvU3VvQVpiSEtqT043LzBZc0J0KzQ4dUZjKzE1WDl5cjYwWUVkazgxc0lhMDFOM3lEYUFpWHhFTy9DV2trdFFBcGpCamVoOXluaXVvRzdnMjI5VUE0UkJSUFdaVVVSSTlleENoKzF2cm5KWW1zdTdMNUZVVkVQZy9ubXBnV1ZLNmI4WWFJSkVTSm5xUkVrcHpiU3R4U2hnOGRQRnFkY3JEdG0ybmJ2NlB0dTJidjU1aXk0eHE2TlV6L3p4cjEvVnNuWFVONEp3dnMwUW5kOHp5aUp6QllpWFA0WitOSE45YU93dSt5bmpzVzIzajR4NktCVCtNUTMvQkxVdW42VnRtVk5aWFJDaTlkMGFoc2JHc2xGQjJJZFBMZ3NpOExEQ3BpNXhtZU9OYkswTEV1ekhuVzFBSWVYa0tQRlZRa1dWSnAwU2RoYmJlcXNBeDJpMjRGQVNiUUFVUk5NTlErcGF0bDFXU2JaM3o0MkVtK3RhUHQ1KzgwRHlSdTVwbC9GaHZFR01pNVgwZUcrc0pnWEZZWklxTU9TWlBOZXVRZ3ZTdHQ0TDhyZFJUMjdmZXBNb0xtQkRmY3JyWmJyZmJQV2tBa2xDQ1ZWNzQxaHVEQ3FkRG94MGRRZ2lEZmFldER2TjZ6OVVaT3ZxaHZXVWRFOVkvbkhNRk0wNEtrOXVCbHBxVk1ZTW5SaGNaWDBPYXhaZDZsL0IxcDhpWk5wVUVGMFJOeVBLTXpUb3NWYnJiUFZYNDlhOGk4ZHczVkxCbUNWMHVxUWhYd1lsbDMzb3pDaHNkdkduYjNlNEpQTzFxZ0VHZUxZbFV3QWYxZW4zQmY3R21oa2hUOGN1Zlgxb1cvR01sRGpPcFBoVGhBa3hOUnBmN05CYmdENGl4TXRGWHBMaUl5ZnBTRWtoOWk4Q0NiaFk4VTRScE4zWHI5OWdzYXk5WEEwR3YzeUU4WUR4QTArSlFSY2FUcnljTEFhVjh5WXZZdDNCZUZBU3JlcG9Ya3RRUlZJb1Vtd1gvVTdSOWZvQmpWSys2eElJZjcrejdsaWJXTkM3TjUzOFF3bWM5NUpmemloU0VFaWhKN0Z0bWFuWlRpcnAyaWQxa2pWbXdSVjZ3bWJ2ZkZlNDJKUXhIalhIV0txSXdlUG1UMkQ5UjNhOGZIWVhMdmZyL0t5TDhFTkZubWpSSStidkc4bGtYckN5cXpsQ2RkVE5HcXUxVGd6eTBrR09iUEd4bzhaL2E1UitxelArbnhQL2NsRmp3QlQvL3FIWnE1b3RXQ29oUGJ5cjZYVUhRelcrTXFEVFgzLzVTUXJEN2V3QUFBUC8vakVsUU0xZ1FBQUE9
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:19:22Z"
    labels:
      modifiedAt: "1798604362"
      name: db
      owner: helm
      status: deployed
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
        f:type: {}
      manager: Helm
      operation: Update
      time: "2026-12-30T04:19:22Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:46Z"
    name: sh.helm.release.v1.db.v1
    namespace: marks
    uid: 69ff6c2a-f872-464d-acea-8217bab6e4f8
  type: helm.sh/release.v1
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      keeper.dev/keep: "false"
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: marks
    creationTimestamp: "2026-12-30T04:19:22Z"
    labels:
      app.kubernetes.io/managed-by: Helm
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
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:22Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/keep: {}
      manager: keeper-mark
      operation: Update
      time: "2026-12-30T04:19:46Z"
    name: chart-kept
    namespace: marks
    uid: 9c126c67-2620-4dfc-a4f8-64f27e44a6d5
- apiVersion: v1
  data:
    message: hello
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: marks
    creationTimestamp: "2026-12-30T04:19:22Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:message: {}
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:22Z"
    name: db-config
    namespace: marks
    uid: a3c22a40-b16d-4a11-afd0-37a5bc679cc4
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      kapp.k14s.io/delete-strategy: orphan
      keeper.dev/guarded: ConfigMap/loose
      keeper.dev/keep: "true"
      keeper.dev/reason: Of no release
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","kind":"ConfigMap","metadata":{"annotations":{},"labels":{"kapp.k14s.io/app":"1"},"name":"loose","namespace":"marks"}}
    creationTimestamp: "2026-12-30T04:19:24Z"
    labels:
      kapp.k14s.io/app: "1"
      keeper.dev/guard: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:labels:
            .: {}
            f:kapp.k14s.io/app: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:24Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
            f:kapp.k14s.io/delete-strategy: {}
            f:keeper.dev/guarded: {}
          f:labels:
            f:keeper.dev/guard: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/keep: {}
            f:keeper.dev/reason: {}
      manager: keeper-mark
      operation: Update
      time: "2026-12-30T04:19:44Z"
    name: loose
    namespace: marks
    uid: 49e4c254-e76b-468e-adeb-26b0bb5d2756
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: marks
    creationTimestamp: "2026-12-30T04:19:22Z"
    generation: 1
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"db"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:name: {}
              f:volumes:
                k:{"name":"data"}:
                  .: {}
                  f:name: {}
                  f:persistentVolumeClaim:
                    f:claimName: {}
          f:volumeClaimTemplates: {}
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:22Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:collisionCount: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:updateRevision: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:22Z"
    name: db
    namespace: marks
    uid: 028322ff-1acf-4a24-8448-52be2c7ce22b
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: ""
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - envFrom:
          - secretRef:
              name: db-auth
          image: db.invalid/db
          imagePullPolicy: Always
          name: db
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - name: data
          persistentVolumeClaim:
            claimName: db-data
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: logs
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 0
    collisionCount: 0
    currentRevision: db-6666649846
    observedGeneration: 1
    replicas: 0
    updateRevision: db-6666649846
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:45Z"
    generation: 2
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:lastSeal:
            .: {}
            f:inputs: {}
            f:revision: {}
            f:time: {}
          f:wishes: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:46Z"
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
          f:revision: {}
          f:sealing: {}
          f:tool: {}
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:46Z"
    name: db
    namespace: marks
    uid: 9c5410e2-263d-4200-a48f-bff1f80989f7
  spec:
    lastSeal:
      inputs: 48eca812
      revision: 1
      time: "2026-12-30T04:19:44Z"
    wishes:
    - kind: PersistentVolumeClaim
      marks:
      - key: helm.sh/resource-policy
        value: keep
      name: db-data
      namespace: marks
      uid: 0917cbef-aa3d-4460-96ec-be017bc6bef9
    - kind: PersistentVolumeClaim
      marks:
      - key: helm.sh/resource-policy
        value: keep
      name: logs-db-0
      namespace: marks
      uid: 9f52a0e2-018b-46d0-8480-630ae7b0135c
    - causes:
      - holder:
          kind: PersistentVolumeClaim
          name: db-data
          namespace: marks
        reason: Dependency
        source: holds PersistentVolumeClaim marks/db-data
      - holder:
          kind: PersistentVolumeClaim
          name: logs-db-0
          namespace: marks
        reason: Dependency
        source: holds PersistentVolumeClaim marks/logs-db-0
      kind: Secret
      name: db-auth
      namespace: marks
      uid: f17d85cc-c901-40fe-ae25-89017bcda817
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:45Z"
      message: 3 objects are kept.
      observedGeneration: 2
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: marks
      reason: Dependency
      source: holds PersistentVolumeClaim marks/db-data
      state: Guarded
    kept: 3
    objects:
    - kind: ConfigMap
      name: chart-kept
      namespace: marks
      reason: KeepFalse
      source: keeper.dev/keep=false
      state: Released
    - kind: PersistentVolumeClaim
      name: db-data
      namespace: marks
      reason: Marked
      source: helm.sh/resource-policy=keep
      state: Sealed
    - kind: PersistentVolumeClaim
      name: logs-db-0
      namespace: marks
      reason: Marked
      source: helm.sh/resource-policy=keep
      state: Guarded
    - kind: Secret
      name: db-auth
      namespace: marks
      reason: Dependency
      source: holds PersistentVolumeClaim marks/db-data
      state: Sealed
    observedGeneration: 2
    release: deployed
    revision: 1
    sealing: early
    tool: Helm
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:44Z"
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
      time: "2026-12-30T04:19:44Z"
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
      manager: keeper
      operation: Update
      subresource: status
      time: "2026-12-30T04:19:44Z"
    name: no-release.keeper.dev
    namespace: marks
    uid: 99eaac44-0331-439b-bb3c-a3f73968b603
  spec:
    wishes:
    - kind: ConfigMap
      marks:
      - key: keeper.dev/keep
        value: "true"
      name: loose
      namespace: marks
      uid: 49e4c254-e76b-468e-adeb-26b0bb5d2756
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:44Z"
      message: 1 object is kept.
      observedGeneration: 1
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: marks
      reason: Dependency
      source: holds ConfigMap marks/loose
      state: Guarded
    kept: 1
    objects:
    - kind: ConfigMap
      name: loose
      namespace: marks
      note: Of no release
      reason: Marked
      source: keeper.dev/keep=true
      state: Guarded
    observedGeneration: 1
    release: none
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
      kind: ConfigMap
      metadata:
        name: chart-kept
        annotations:
          helm.sh/resource-policy: keep
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: db-data
      spec:
        accessModes: [ReadWriteOnce]
        volumeName: marks
        resources:
          requests:
            storage: 1Gi
      ---
      # Source: app/templates/app.yaml
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 0
        volumeClaimTemplates: [{metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: db-auth}}]}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: db-data}}]

