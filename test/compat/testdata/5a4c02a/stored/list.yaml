# Written by "make compat". Do not edit.
namespace: list
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/list
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:24Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: list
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
      time: "2026-12-30T04:19:24Z"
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
      time: "2026-12-30T04:19:48Z"
    name: list
    uid: 4b28c73b-e8ac-4500-a7c7-5ec192406569
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: list
    creationTimestamp: "2026-12-30T04:19:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app.kubernetes.io/managed-by: Helm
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
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:volumeMode: {}
      manager: helm
      operation: Update
      time: "2026-12-30T04:19:26Z"
    name: db-data
    namespace: list
    uid: cf5f21bb-5b0d-4696-b7e7-0d84a64cf51c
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
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: list
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm
      operation: Update
      time: "2026-12-30T04:19:26Z"
    name: db-auth
    namespace: list
    uid: 760f63df-26e3-45d8-8153-5f13c44ba418
  type: Opaque
- apiVersion: v1
  data:
    password: aW4tYS1saXN0
  kind: Secret
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Secret/listed-auth
      keeper.dev/keep: "true"
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: list
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      keeper.dev/guard: "true"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm
      operation: Update
      time: "2026-12-30T04:19:26Z"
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
      time: "2026-12-30T04:19:48Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/keep: {}
      manager: keeper-mark
      operation: Update
      time: "2026-12-30T04:19:48Z"
    name: listed-auth
    namespace: list
    uid: 03493a28-4890-4a83-8cc8-abcf527b6b45
  type: Opaque
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzZ4WFhYT2p1Qkw5SzVUMjRiN2dCSENjckttNkR6WXp0bkVjZTJObkVEQk0zWkpBQm1JaHVFajRLK1gvdmlXd0hXY3ptWjJ0MlRkTE9uU2ZiclZPdDE4QVF4a0JKb2d3VUVIS2xqa3dYOEF5TGJuNFgwUUttdTlJQkV4Z2FNWnRTemRhYmUxSnV6SDFybW5jWE4zZDNkeHB2MnRkM1FjcW9PZ2ZmaEFSU2tRTnJSYzhMTk5DcERrREpyQVpGNGhTSmN5elFvS0FDcmhBb3VLUzVzbkZRUVZoZ2tvaDZXWkVvQWdKSkg4ZncwRkZBVlN3SmlWdmJPcFgycFgyemxOUDRabjBKRC9HaUpQL2NHV1RseUpSOHFXUzQyY1NDcTRxeTd4VVJFSVVRYmpnQ21KUnZZcElsZ01Wb0NKMXprN1docVJGODNBRlRGWlJxZ0pCc29JaVFUZ3d2NTY1blRldlVWRmM3VkJHSmJHYVB5QnRMbXhyWG5sUXAvYW52R3RiSGVqQnJlNjdENVhQSEk2SG5RVERML0hTNnE5ODZDY1IzR3EyMVZuNGNFczlkMG9ucStPNXE5MTdicjl3TW1jWEduU05uL000ZXY1OGp3eGErWi95K05Ib1ZuNUcyUk1jYkt4TXA5RndzUExjZVRLTDg5aHVmTnphSTNGMzVqTFN1eE00WGVQTUwveE5jWUhWYWRpZUpyNXh3ci95eGREWmg4YUErWXYrNy9ab29PUDJ2TFpqcFpxWVBCWkpPS1RRZDhkN0JMdlZMTzBiRDQ5RmlXQm5OVXY3VHo2YzduejM4UjVEUi9QZ1BJbUduMit0dEJmamJDRDhwendtYlI2UGgrZFloZWM2R3VvVisyZzBMbkFXZlQ3ekcvV1RzRDF0NC9aWTJuM0c3ZkhPaDFOdEFwTjF5S1owQXNkSk5KclRrSzN1Njl5UG9pSWF4dkdFK2drZU9UVGNkWjd4Y0ZEZ1JiKzdmQ3p1eUU2TEVmVGlTZVpVSGh4ekh6N1d1WjRzTkdGbGd3MXlmQnF5YVlHTm0xdDc1RzJ0VEJRNGU3eTFCLzE2UDJ6UEtXWnppSTJ0anFIenFiYjlXQWpmblNmK2NLQjVUL205YmZYcm5NL1MvaDNaOVZaMXpOTC9RcS96THZQd2htdTJUYnpNNGVGT2NwUjNjbHp2OHlOdXZvWndJTERWcSt6UkpzWVpyZnloVTBWV1QydnU0Mmh2NkZTK2RiUXhFbmVUUmIrTjNIbHVXNTBFWjUxMU5CeG84cTVlL1F3cW5IVTF6NTBYMk9qc0c3NWFIQTI3dmdkMWJsczNzazRyZWFjKzdHajJweVpYdHRYZ2ZOaFoxZjdaZE9QRGgvcCtQVGg5OXQzcC9nbDJWNzc3Y0dzUHhNS0hnNVhUSGhmUjBQa0RaMVBxdnVkbk5QbjhjckovWER1eml6eFdIOGM2cHFIUjFjTnNTc085ekgrdjJYTWRHcmJuKzdxTzVKN1YzMGZEN3M2REVaMmx2ZTNjT05iTTJWYnhsN2hxam9XZjlpb25HL0FJT3Z0Sk50NWhRMUNjMXI3RlpQSGpkL3JGY0haUlJwLzluNitSTk15NnBROXY3c04ybjNwMVBQME5ibzgxV1Erd0xlcmZzN1RYbVQydE9qTlhqNDQ4S2M2YSsybHFacHpnTEtKdjlNZE50REQ3L0ZydlROelpvL21tcml2cjR0dlgzUDRYSEw2cFlJMW9KU1h3QmVBeVh4RUd6Q1dpbktnZ3BDak41RDVpTEJkSXFyS0VIVlJBR01KVXRnZFJWa1MyRjB6bzhXaWQwNnJXVVNtMlpDdEtCTXl2MzFTd3JDZzlLaXhRUVVZNFI3RmNKSVRTWEdKNW1KQU1uYVI1bVZMSlNTNWtMOG5aTW8wbGxST25DK01YS204cWF6MWdxNVJGcGpKSnVRaFlLa2pHellDMWxKZTNNRlZwWUFzU2xrU295cWxMbWNxTHBHa3FOT1dDUkMxVWllU2dLbHlVS1lzL05ZQUNjYjdKeThoVVV0WkNMWWs4SEg3Z3c2cnBQNkRpWXpjRlJTbjdWU01sb1FSeEVxbkt4WTJaeWt0Q2FIYkZrK3VTOEx3cVE5SXFjcHFHTzFOWkVWSWNEZ2Z3N2FDQ0RMRjBTYmdBSm1pMVdnSDdUVm5VWUZOQlJYSDl2aXNHN1B0NWJ4SWFzRFBKZ0NsS1F6UENkVG9EZHBGTmVmcWF6ekF2U3hLS1ZwS1huTFF3RW9LVXU0RDlFcUZ6NGo3aTFGUlh3TTRueCtvMGxhQXB6d0Q4SW9VLzVCWVhoQW1uZmg2V3JPS1A2TWlkZ1BHQ2hQVStDa1BDK1VNZUVXNHFYK2NFUmJCTUJabXhrSHlUNTZkTDVUVmFydjlmeVZub3VGUVVMdkt5amtZZnBqOGR4MjkxYlpEeUtpTHI2N3hNNDVRaGFpby9Fc09uSWQxSHZVSTJBaUdGZXJMbzMzMEh6KzNocWVsT3FkY2UwOGpheEplRGhEMFNKL0hreUoxcVBueHNCb2lSeHUzUlZBdGxnOVRPMkkzblR2ZVIwZDFKRGdqZUNHK2gxOTgxUXZnM0hENGZoeVpOVDhLZjRCRU90d21DbmJvNTJDUHhma2hhYk9MdkRYRVRxMy9aSUdKaUhJZTQ0YlllT254TDM1MkdSTi9heEI3c1ZMZ3RlZEExWmcrU1MrN0RyWml3YVQ1cHZ6YkVpZHRmNHlGOUprOTVqQXlIaGlPOUZ2YS9YR0NCU3ZGUmJUWTYrWjFTREVEemxLOHZsRkMrQk9XTnVqUlY5a09GYVNBWGREaVJ0VVJRU1hkdkZEcTRrUElBbUFGWTZ3RlFBeUNKMXV1anRzaTlFK0VBbUM5QlBidlhpRGRjRDJvQVhxV21RWjYwcGthZjVUc0F0ZlkyYitQWEUzZVduT3RMZVpmSit5ZlJ2Z3JYM3dkOGRQQnhGTXFwT2Z3YjRaeHQvWXNSWFJSVmNKd0Mzb2Y1NmxoR2V2a2ZVbGRyTUM5UUtNY0tpUWVIUHdNQUFQLy9iWGQxbGtBUEFBQT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      modifiedAt: "1798604366"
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
      time: "2026-12-30T04:19:26Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:48Z"
    name: sh.helm.release.v1.db.v1
    namespace: list
    uid: 29b6b7c4-f8a7-4ced-a147-1de828ade817
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    message: hello
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: list
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:message: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm
      operation: Update
      time: "2026-12-30T04:19:26Z"
    name: db-config
    namespace: list
    uid: e38365c5-113f-41c4-816b-497831442c15
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: list
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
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
      manager: helm
      operation: Update
      time: "2026-12-30T04:19:26Z"
    name: listed-plain
    namespace: list
    uid: 2c1b9096-9a92-4872-bd77-5a5e8d3f6df2
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      keeper.dev/keep: "false"
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: list
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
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
      manager: helm
      operation: Update
      time: "2026-12-30T04:19:26Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:keeper.dev/keep: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T04:19:47Z"
    name: listed-released
    namespace: list
    uid: 7b0d6613-d557-4a73-90f3-51580f806cf1
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:45Z"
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
      time: "2026-12-30T04:19:48Z"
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
      time: "2026-12-30T04:19:48Z"
    name: db
    namespace: list
    uid: bb1829c5-a9e2-4cea-8f95-6a33d3dae4ab
  spec:
    lastSeal:
      inputs: c616bb5c
      revision: 1
      time: "2026-12-30T04:19:44Z"
    wishes:
    - kind: Secret
      marks:
      - key: keeper.dev/keep
        value: "true"
      name: listed-auth
      namespace: list
      uid: 03493a28-4890-4a83-8cc8-abcf527b6b45
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:48Z"
      message: 1 object is kept.
      observedGeneration: 3
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: list
      reason: Dependency
      source: holds Secret list/listed-auth
      state: Guarded
    kept: 1
    objects:
    - kind: ConfigMap
      name: listed-released
      namespace: list
      reason: KeepFalse
      source: keeper.dev/keep=false
      state: Released
    - kind: Secret
      name: listed-auth
      namespace: list
      reason: Marked
      source: keeper.dev/keep=true
      state: Sealed
    observedGeneration: 3
    release: deployed
    revision: 1
    sealing: early
    tool: Helm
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
      ---
      # Source: app/templates/app.yaml
      apiVersion: v1
      kind: List
      items:
      - {apiVersion: v1, kind: Secret, metadata: {name: listed-auth}, stringData: {password: in-a-list}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed-plain}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed-released, annotations: {helm.sh/resource-policy: keep}}}
