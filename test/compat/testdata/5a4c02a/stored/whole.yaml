# Written by "make compat". Do not edit.
namespace: whole
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/whole
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:26Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: whole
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
      time: "2026-12-30T04:19:26Z"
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
      time: "2026-12-30T04:19:49Z"
    name: whole
    uid: abb808a3-11ec-4d19-86de-d8be57d5aaf8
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
      keeper.dev/kept-for: keeper keep release/db
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: whole
    creationTimestamp: "2026-12-30T04:19:28Z"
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
      time: "2026-12-30T04:19:28Z"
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
      time: "2026-12-30T04:19:49Z"
    name: db-data
    namespace: whole
    uid: 9d507f65-9eea-4d81-af94-060705eb128e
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
      meta.helm.sh/release-namespace: whole
    creationTimestamp: "2026-12-30T04:19:28Z"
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
      time: "2026-12-30T04:19:28Z"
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
      time: "2026-12-30T04:19:49Z"
    name: db-auth
    namespace: whole
    uid: e4d95e8c-7b4a-47a5-b801-fc5c6406fc94
  type: Opaque
- apiVersion: v1
  data:
    message: hello
  kind: ConfigMap
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: ConfigMap/db-config
      keeper.dev/kept-for: keeper keep release/db
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: whole
    creationTimestamp: "2026-12-30T04:19:28Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      keeper.dev/guard: "true"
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
      time: "2026-12-30T04:19:28Z"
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
      time: "2026-12-30T04:19:49Z"
    name: db-config
    namespace: whole
    uid: f6652e64-e6e5-4f1d-a43c-8389a36b3eb9
- apiVersion: v1
  data:
    release: H4sIAAAAAAAC/8SXW3PqOBLHv4pL+7AvJjEmJIOr9gGcA5gQmEDGAh9SU5ItsINua8kQOJXvviWbW85ldqa2Zs+bJbe7f/1Xu9v+AjhiBHggwcAGGV8K4H0ByyxX+veESCp2JAEecB33tlZ3aw3n2bnx6i3Pvbtq3Nzd/HJ3dxMBG1D01+wTQokuLcuFivNM6kxw4IGAK40otWLBpDECNlAa6UIZyGOEdxvEKcq1gWVEowRpZK4PySApgQ02JFeVz/qVc+V8E6ltKWYimYcxUuSfytqKXKeWWFoCv5JYK9taitzSKbE0UVpZiCflKiFMABsgmYWnIBvXYFERr4HHC0ptoAmTFGmigPf5xHbavEZSXu0Qowas5AekoXTgT4o5rNPgXrQCvwnn8K0ezR6LiIcK95ophr+tln5nHcEoTeCbE/jNaQTf6Hw2osP14f7MeZjPOjJk4S526Qa/ilXy+ukBubSI7sXqyW0VEaP8GXa3PqvTpNddz2eTdLwSq6CKcRv09d2JpV9vDeFog1kko628sK3TuDFKI/dof+bFMNzHbpdH084vQb9bx41J6cfPHD18kmncozCaDfYItopx1nEfn2SOYHM9zjrPERztotnTA4ahM4eTNOl9uvWz9gqzro6exYo01GrQO+Wq57PQQW25T/oDiVny6cTX76RxY9TAjYHx+4obg10ER84QppuYj+gQDtKkP6ExXz+U2vcTmfRWqyGNUtwPabxrvuJeV+Jpp7V8kndk56wQnK+GLCzmcKAi+FRqPZw62mfdLQojGvORxO7NbdCfv/lMS8yeboNup9yPGxOK+QRi962OYXhf+n6SOppN0qjXdebP4iHwO6Xm46xzR3btdZmziT+tl7obHT6wsrd0zkIV7wyjOZPDei8OdpMNhF2N/XYR9LcrzGgR9cIi8dtOdR4Hf72wiPyDj76+G047DTSbiMBvppg1N0mv65izOsfpFpi1nPlsIrHb3Fe8zirptaI5rKvAvzF1WpgzjWDTCe4rrQK/sotgc13G56NtBB/L853D0Ws0G+2fYWsdzR5vg66eRrC7DhsDmfTCXzEb0dm3fG6l529H/4d1OL7QsfhxrgMau616zEY03hv929XeLKRxY7Iv68js+Z190mvt5jCh46z9NnEPNXPyJb/Kq2SUUdYuQtZVCQz3QzbYYVdTnJWx9XD6x+/pb264Sxh9jf58jWQxa+URvHmIGx06L/PpbHFj4Jh6gA1dXo+zdnP8vG6OZ/XkwEkxq86nqplBillCP/SfWerE7NO53rm+C/qTbVlX/sWzZ23/Bd5fbLBBtDAt8AvAuVgTDrwloorYIKYoY2YfcS40Ml3ZmL3bgHCEqRkPOi+ImS6Y0MOtjaBF2UdNsyVvOkfA+/xig2VB6aHDAhswohRamUVKKBXGVsUpYejYmpcZNUxmYWaJ4MtsZVCOTBfOL7q8Z23qC77OeOJZfvnMI5ILfpxA3oJbloHwLEyWIidmfZGcZ31JCWVXKr1OhVh7lsxJrRqF7wv+YZ78+UhoqUn+XwMJpS8ivbzbgCGeLYnSwAO1Wm3B/2FNRZHHxqOU199OqQX/Pt0wU/q7YAswJXFO9HWCa6jQ6QJ8TWnWlnUkzYkqAWpS0CzeedaaEFmZmCuSXyVkc60Iop5FUE53C55pwoybmvU1m2VVdBWCWX8gPDIe0bhlKZ1nfHV/tpBIqa3IE8+KRZ6TWNdSkStSw0hrku8W/O+S7XTeRrmqNH+Kdhd192P5Dnzcsi7uHl4/k0z5/hn8v0utX4210oTrsGwNvnmDjXLG8qfo9l2iP9KwJDUlKEl8uIfimCj1KBKiPOvzhKAE5pkmYx6Tl8riiH5Myez8uzBfqacNU9QiLw+i3svKDmPawYfP0apRARsYduCdiw/YQCKdVl/T19/9ar1oIf+XHglsQDaEa5MAuDifswl4OfyL5AU37VxplGuS/I50NReOPxXnHZkiVY2Td/v8/2B66k/R5C938x9qcrb5n0R5ufiPqtulQEqi2NzdpoIS8P6fAAAA///YkRFkQw4AAA==
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-30T04:19:28Z"
    labels:
      modifiedAt: "1798604368"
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
      manager: Helm
      operation: Update
      time: "2026-12-30T04:19:28Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:49Z"
    name: sh.helm.release.v1.db.v1
    namespace: whole
    uid: 67c16170-e886-4d60-ab80-782e87d809e6
- apiVersion: keeper.dev/v1alpha1
  kind: Retention
  metadata:
    creationTimestamp: "2026-12-30T04:19:48Z"
    generation: 2
    managedFields:
    - apiVersion: keeper.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:keep: {}
          f:lastSeal:
            .: {}
            f:inputs: {}
            f:revision: {}
            f:time: {}
          f:reason: {}
          f:wishes: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:49Z"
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
      time: "2026-12-30T04:19:49Z"
    name: db
    namespace: whole
    uid: 778e0759-aa55-4b55-bb0f-2c7470930f06
  spec:
    keep:
    - {}
    lastSeal:
      inputs: 8c8bdaf1
      revision: 1
      time: "2026-12-30T04:19:48Z"
    reason: All of it
    wishes:
    - causes:
      - reason: Release
        source: keeper keep release/db
      kind: ConfigMap
      name: db-config
      namespace: whole
      uid: f6652e64-e6e5-4f1d-a43c-8389a36b3eb9
    - causes:
      - reason: Release
        source: keeper keep release/db
      kind: PersistentVolumeClaim
      name: db-data
      namespace: whole
      uid: 9d507f65-9eea-4d81-af94-060705eb128e
    - causes:
      - reason: Release
        source: keeper keep release/db
      - holder:
          kind: PersistentVolumeClaim
          name: db-data
          namespace: whole
        reason: Dependency
        source: holds PersistentVolumeClaim whole/db-data
      kind: Secret
      name: db-auth
      namespace: whole
      uid: e4d95e8c-7b4a-47a5-b801-fc5c6406fc94
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:49Z"
      message: 3 objects are kept.
      observedGeneration: 2
      reason: Holding
      status: "True"
      type: Ready
    dependencies:
    - kind: Namespace
      name: whole
      reason: Dependency
      source: holds ConfigMap whole/db-config
      state: Guarded
    kept: 3
    objects:
    - kind: ConfigMap
      name: db-config
      namespace: whole
      note: All of it
      reason: Release
      source: keeper keep release/db
      state: Sealed
    - kind: PersistentVolumeClaim
      name: db-data
      namespace: whole
      note: All of it
      reason: Release
      source: keeper keep release/db
      state: Sealed
    - kind: Secret
      name: db-auth
      namespace: whole
      note: All of it
      reason: Dependency
      source: holds PersistentVolumeClaim whole/db-data
      state: Sealed
    observedGeneration: 2
    release: deployed
    revision: 1
    sealing: early
    tool: Helm
rendered:
  sh.helm.release.v1.db.v1:
    hooks:
    - events:
      - pre-delete
      name: before
    - events:
      - post-delete
      name: after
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
