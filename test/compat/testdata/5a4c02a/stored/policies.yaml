# Written by "make compat". Do not edit.
namespace: policies
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/policies
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:28Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: policies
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
      time: "2026-12-30T04:19:28Z"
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
      time: "2026-12-30T04:19:50Z"
    name: policies
    uid: 4bbd1655-e651-458a-8a56-7db89f9e6073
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
      keeper.dev/kept-for: ClusterKeepPolicy policies
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: policies
    creationTimestamp: "2026-12-30T04:19:29Z"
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
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:29Z"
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
      time: "2026-12-30T04:19:50Z"
    name: db-data
    namespace: policies
    uid: 4b0f5e88-62e3-4bd1-a4af-eea59406afce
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
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: PersistentVolumeClaim/removed-data
      keeper.dev/kept-for: ClusterKeepPolicy policies
      meta.helm.sh/release-name: removed
      meta.helm.sh/release-namespace: policies
    creationTimestamp: "2026-12-30T04:19:30Z"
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
      manager: helm
      operation: Apply
      time: "2026-12-30T04:19:30Z"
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
      time: "2026-12-30T04:19:50Z"
    name: removed-data
    namespace: policies
    uid: f6b4dbd9-f336-4a88-9ef3-83b77dbc83c2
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
      keeper.dev/kept-for: KeepPolicy policies/passwords
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: policies
    creationTimestamp: "2026-12-30T04:19:29Z"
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
      time: "2026-12-30T04:19:29Z"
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
      time: "2026-12-30T04:19:50Z"
    name: db-auth
    namespace: policies
    uid: 25bedc43-369f-4f6d-bc4b-3c0be3aefc14
  type: Opaque
- apiVersion: v1
  data:
    password: Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5
  kind: Secret
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Secret/removed-auth
      keeper.dev/kept-for: dependents
      meta.helm.sh/release-name: removed
      meta.helm.sh/release-namespace: policies
    creationTimestamp: "2026-12-30T04:19:30Z"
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
      time: "2026-12-30T04:19:30Z"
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
      time: "2026-12-30T04:19:50Z"
    name: removed-auth
    namespace: policies
    uid: 348fc989-92a9-4495-a191-c5abf173c5d1
  type: Opaque
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzhTVzNYTGlPaExIWDhXbHZkZ2JTUHdSeU9DcXZRQm5BQk1DSjVDeFFNUFVLVWtXMkVHU3RaWk1BbE41OXkyWmoyVE83TTd1WHB3NlZWeFlVcXY3MS85dUpIMEhFZ3NHUXBBUzBBQzVYQmNnL0E3V2Vhbk43eWxUdk5pekZJVEFkLzEyMC9PYmdmdmszb1JlSi9RL1hiWGJ0emMzcnU4R0NEUUF4Ly9uaHBScFd1Yks1SVVFSVlpbE5waHpoeFpDY1dZWWFBQnRzS20wSlR0N2ZXc0FtdUhTV0VMQkRFNnh3ZmI3bEFGV0NqVEFqcFg2Nk5PN2NxL2NueUoxSFMxc0pMdVpZTTMrcnAyWG9qU1pVNnlkZ2p3emFuVERXUmVsWXpMbUdLYU5kckJNNjFIS1JBRWFBS3M4dVFUWitSYUxGM1FMUWxseDNnQ0dDY1d4WVJxRVh5OXNsOGxyck5UVkhndHV3V3Ard0FKdDRtaFdMYUhINDd1aUUwY3R1SVN2SGxvOFZFZ21tZ3hhR1lGZk51dW90MFVRWlNsOGRlT29OVWZ3bFM4WEV6N2VudFlYN3YxeTBWT0pTUGJVNXp2eVhHelM1OC8zMk9jVnVpczJqMzZuUW9MTEo5aC9pWVRIMDBGL3Uxek1zdW1tMk1USEdPMTRhRzR2TEVPdk00YVRIUkZJb1JmMXdkYmpOSmhreUQvYnYvTVNtQnlvMzVkbzN2c1VEL3NlQ1dhMW55aDN6ZmhSWlhUQUlWcU1EaGgycW1uZTh4OGVWWWxoYXp2TmUwOElUdlpvOFhoUFlPSXU0U3hMQjUvYlVkN2RFTkUzNktuWXNFQnZSb05Mcm1hNVNGemNWWWQwT0ZKRXBKOHZmTU5lUm9OSlFJS1I5ZnRNZ3RFZXdZazdodG1PeWdrZncxR1dEbWVjeXUxOXJmMHdWZWxnc3hsemxKRmh3dW0rOVV3R2ZVWG12Yzc2VWQyeXZidkJjTGtaaTZSYXdwRkc4TEhXZWp4M1RTVDZMemhCbk1xSkl2NU5PeDR1WHlOaEZCR1A3YmpmcStkcE1PTkV6aUR4WHowQ2s3dmE5Nk15YURITDBLRHZMcCtLK3pqcTFacFA4OTR0MjNlM2RjNDIvdHlyZGJjNi9NQXFYck9sU0RUZFcwWmJrOVA0VUp6c1pqc0krNFpFM1NvZXZteUk0QlVhSkZVYWRkMWpQVTcrQmttRm9wT1BvYmtkejNzQlhzeUtPR3BsUkxSMjZhRHYybHE5eCtsWFJIVGM1V0ttaU44NkhIbmRUVHJvb0NYMGRCemQyRDZ0YkUwUmJMbngzVkdyT0RyYUlkamExdkhsNUFYQmg3cStTemg1Um92SjRRbDJ0bWp4MEk3N1pvNWdmNXNFSTVVT2t0K0ltUERGejN6K1VjOHZaLytuY1RMOW9HUDFuM01kY2VwM1BDb21uQjZzL3QzajNDTGhOSmdkNmo2eWMxSHZrQTQ2K3lWTStUVHZ2czc4VTg5Y2ZLay81RlV6S3BSM3EwVDBkUXFUdzFpTTlzUTNuT1IxYkRPZS8vcC8rc1ZQOXFuZ3oraC83NUdjaWs2SjRNMDlEWHA4V2VmVGV5SEJ5TFg5QUFOVGYwL3pibXY2dEcxTkYxNTY0dVJFSE90ejdKbFJSa1RLZnpoL0ZwbEx4ZWYzZnBmbU5oN09YdXEraWo3c2ZkZjJINkFCUkpHYXZENzRmcndIM0ZiWStuVGx0WVBnazMvVGJpSHc5cTBCZHBoWDlyVDhEa2haYkprRTRScHp6UnFBY3B3TE80K2xMQXkyQjdnMWUyc0FKakhoOXA0eFpjWHM1VU1ZUHkzdENsN1ZrZTI1ekY1TmlVSDQ5VnNEckN2T1Q0ZXhCV1JhNDQwZFpJenp3dHBxbWpHQno2ZjRjZlNlaCt1NlhyUCtQYmx1V1Avc0xiYk91VVUvN3ZudldmdCs0TnFzRzRBV2NwMXZiSExuTE4vZUdrQmdtYStaTmlBRXpXWnpKZi9tekl1cXBDeDBzRkxYUDE4aUsvbCtHWVhPemx2SmJTN1QwQm5uMnF6aytZNE1WOUp4Yk82aHN3SnpSa3RtcmxQU3hKWEpWc0N1ZmRDM3RuV2NqSEZ4cGJQcmt1a2FvS2tLbnROOTZHd1pVMGNUKzhYS3E1VHRyalhEUEhRWUx2bCtKWFBEaEhYVGRQN0k1amhIdWlPQ0hmOUFlR1k4bzBuSDBhYk01ZWJ1M1VKaHJWK0tNZzBkV3BRbG82YVpGYVZtVFlLTlllVitKZjhzMmFLNlhnOVlXZVdPeGZ0THRMdHcvRXErRTU5MG5BK3JwNWEzeWRROWIvSC9MTFYrczliYU1HbVMrdThZMlI2M3lsbkx2MFMzZjB2MEt3MXJVdHVDaXRIVEdxYVVhZjFRcEV5SHp0Y1p3eWtzYzhPbWtySnZSNHN6K2prbE8vUFB5ajRpTHhPMnFZdXlMb1EzeUZkeUpUOCtXcjFHL1dMVUNsTjdqdFFLNUV6WHIwN0Y5NzhMWnJMQ3ZxKzF4dUR0WHdFQUFQLy9jMG9OcWIwTEFBQT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:19:29Z"
    labels:
      modifiedAt: "1798604369"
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
      time: "2026-12-30T04:19:29Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:51Z"
    name: sh.helm.release.v1.db.v1
    namespace: policies
    uid: 9e2988b0-a243-45df-9d98-0ec59c3a2a1a
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    message: hello
  kind: ConfigMap
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: ConfigMap/db-config
      keeper.dev/kept-for: KeepPolicy policies/pruned
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: policies
    creationTimestamp: "2026-12-30T04:19:29Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      keeper.dev/guard: "true"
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
      time: "2026-12-30T04:19:29Z"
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
      time: "2026-12-30T04:19:50Z"
    name: db-config
    namespace: policies
    uid: 7705620b-9f58-43b5-afda-569264dc9f19
- apiVersion: keeper.dev/v1alpha1
  kind: KeepPolicy
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"keeper.dev/v1alpha1","kind":"KeepPolicy","metadata":{"annotations":{},"name":"passwords","namespace":"policies"},"spec":{"except":[{"name":"*-cache"}],"keep":[{"kind":"Secret","name":"*-auth","selector":{"matchLabels":{"app.kubernetes.io/managed-by":"Helm"}}}],"reason":"Passwords","releases":["d?"]}}
    creationTimestamp: "2026-12-30T04:19:50Z"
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
          f:except: {}
          f:keep: {}
          f:reason: {}
          f:releases: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:50Z"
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
      time: "2026-12-30T04:19:51Z"
    name: passwords
    namespace: policies
    uid: 1272fb18-6ce1-4ccc-8194-530ac3456074
  spec:
    except:
    - name: '*-cache'
    keep:
    - kind: Secret
      name: '*-auth'
      selector:
        matchLabels:
          app.kubernetes.io/managed-by: Helm
    reason: Passwords
    releases:
    - d?
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:51Z"
      message: The policy keeps 1 object of 1 release.
      observedGeneration: 1
      reason: Holding
      status: "True"
      type: Ready
    objects: 1
    observedGeneration: 1
    overridden: 0
    releases: 1
- apiVersion: keeper.dev/v1alpha1
  kind: ClusterKeepPolicy
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"keeper.dev/v1alpha1","kind":"ClusterKeepPolicy","metadata":{"annotations":{},"name":"policies"},"spec":{"keep":[{"kind":"pvc"}],"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"policies"}},"retainFor":"876000h"}}
    creationTimestamp: "2026-12-30T04:19:50Z"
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
          f:namespaceSelector: {}
          f:retainFor: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T04:19:50Z"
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
      time: "2026-12-30T04:19:51Z"
    name: policies
    uid: a83155ea-6aa9-47c1-9051-10c3460ab3c0
  spec:
    keep:
    - kind: pvc
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: policies
    retainFor: 876000h
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:51Z"
      message: The policy keeps 2 objects of 2 releases.
      observedGeneration: 1
      reason: Holding
      status: "True"
      type: Ready
    objects: 2
    observedGeneration: 1
    overridden: 0
    releases: 2
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:50Z"
    generation: 3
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
      time: "2026-12-30T04:19:51Z"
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
      time: "2026-12-30T04:19:51Z"
    name: db
    namespace: policies
    uid: 05def95e-cdbd-4c5c-840a-dccf373196d2
  spec:
    lastSeal:
      inputs: 523cee14
      revision: 1
      time: "2026-12-30T04:19:50Z"
    wishes:
    - causes:
      - lapsingSince: "2026-12-30T04:19:52Z"
        reason: Policy
        source: KeepPolicy policies/pruned
      kind: ConfigMap
      name: db-config
      namespace: policies
      uid: 7705620b-9f58-43b5-afda-569264dc9f19
    - causes:
      - reason: Policy
        retainFor: 876000h0m0s
        source: ClusterKeepPolicy policies
      kind: PersistentVolumeClaim
      name: db-data
      namespace: policies
      uid: 4b0f5e88-62e3-4bd1-a4af-eea59406afce
    - causes:
      - reason: Policy
        source: KeepPolicy policies/passwords
      - holder:
          kind: PersistentVolumeClaim
          name: db-data
          namespace: policies
        reason: Dependency
        source: holds PersistentVolumeClaim policies/db-data
      kind: Secret
      name: db-auth
      namespace: policies
      uid: 25bedc43-369f-4f6d-bc4b-3c0be3aefc14
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:51Z"
      message: 3 objects are kept.
      observedGeneration: 3
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: policies
      reason: Dependency
      source: holds ConfigMap policies/db-config
      state: Guarded
    kept: 3
    objects:
    - kind: ConfigMap
      name: db-config
      namespace: policies
      reason: Policy
      source: KeepPolicy policies/pruned
      state: Sealed
      until: "2126-12-06T04:19:52Z"
    - kind: PersistentVolumeClaim
      name: db-data
      namespace: policies
      reason: Policy
      source: ClusterKeepPolicy policies
      state: Sealed
    - kind: Secret
      name: db-auth
      namespace: policies
      note: Passwords
      reason: Dependency
      source: holds PersistentVolumeClaim policies/db-data
      state: Sealed
    observedGeneration: 3
    release: deployed
    revision: 1
    sealing: early
    tool: Helm
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:50Z"
    generation: 2
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:removedAt: {}
          f:wishes: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:52Z"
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
      time: "2026-12-30T04:19:52Z"
    name: removed
    namespace: policies
    uid: e85b5978-c255-4404-9b2d-8b33bab02d4a
  spec:
    removedAt: "2026-12-30T04:19:53Z"
    wishes:
    - causes:
      - reason: Policy
        retainFor: 876000h0m0s
        source: ClusterKeepPolicy policies
      kind: PersistentVolumeClaim
      name: removed-data
      namespace: policies
      uid: f6b4dbd9-f336-4a88-9ef3-83b77dbc83c2
    - causes:
      - holder:
          kind: PersistentVolumeClaim
          name: removed-data
          namespace: policies
        reason: Dependency
        source: holds PersistentVolumeClaim policies/removed-data
      kind: Secret
      name: removed-auth
      namespace: policies
      uid: 348fc989-92a9-4495-a191-c5abf173c5d1
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:50Z"
      message: 2 objects are kept.
      observedGeneration: 2
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: policies
      reason: Dependency
      source: holds PersistentVolumeClaim policies/removed-data
      state: Guarded
    kept: 2
    objects:
    - kind: PersistentVolumeClaim
      name: removed-data
      namespace: policies
      reason: Policy
      source: ClusterKeepPolicy policies
      state: Orphaned
      until: "2126-12-06T04:19:53Z"
    - kind: Secret
      name: removed-auth
      namespace: policies
      reason: Dependency
      source: holds PersistentVolumeClaim policies/removed-data
      state: Orphaned
    observedGeneration: 2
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

  sh.helm.release.v1.removed.v1:
    manifest: |+
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: Secret
      metadata:
        name: removed-auth
      stringData:
        password: correct-horse-battery
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: removed-config
      data:
        message: "hello"
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: removed-data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi

