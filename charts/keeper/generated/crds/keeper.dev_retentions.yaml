---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: retentions.keeper.dev
spec:
  group: keeper.dev
  names:
    categories:
    - keeper
    kind: Retention
    listKind: RetentionList
    plural: retentions
    singular: retention
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.kept
      name: Kept
      type: integer
    - jsonPath: .status.release
      name: Release
      type: string
    - jsonPath: .status.tool
      name: Tool
      type: string
    - jsonPath: .status.sealing
      name: Sealing
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.lastSaved
      name: Saved
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Retention shows what Keeper keeps of one app, and why. An app is a Helm release, a Flux Kustomization
          or an Argo CD Application. Keeper writes the Retention beside the app's records, names it
          after the app, and removes it when nothing is kept any more. It outlives the app.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is Keeper's memory. Keeper writes it; there is nothing
              to set by hand.
            properties:
              clearLeaks:
                description: ClearLeaks is the parent's keeper.dev/clear-leaks, when
                  last seen.
                type: string
              compressedWishes:
                description: Compressed takes the place of wishes where those have
                  more than 512 KiB. It is their JSON, after gzip.
                format: byte
                type: string
              deleteCRDs:
                description: DeleteCRDs is true if the parent, when last seen, asked
                  that the release's CRDs go with it.
                type: boolean
              deployedRecord:
                description: |-
                  DeployedRecord is the UID of the last record that Keeper has seen deployed, if the release's HelmRelease is not in this cluster.
                  It tells an uninstall from the remediation of a failed install.
                type: string
              keep:
                description: Keep selects what "keeper keep release/NAME" has asked
                  for. An entry of {} keeps the whole app.
                items:
                  description: ObjectSelector matches the objects that pass each of
                    its fields.
                  properties:
                    kind:
                      description: |-
                        Kind is a kind as kubectl takes it, such as pvc, persistentvolumeclaims or
                        Certificate.cert-manager.io. The word all stands for every kind.
                      maxLength: 317
                      minLength: 1
                      type: string
                    name:
                      description: Name is the object's name, with * and ? as wildcards.
                      maxLength: 253
                      minLength: 1
                      type: string
                    selector:
                      description: Selector matches the object's labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              keepUntil:
                description: KeepUntil is when Keep ends, if it was given with --for.
                format: date-time
                type: string
              lastSeal:
                description: LastSeal lets Keeper notice a controller that answers
                  each seal with an upgrade.
                properties:
                  inputs:
                    description: Inputs is a short checksum of that revision's chart
                      and values.
                    type: string
                  repeats:
                    description: |-
                      Repeats counts the seals in a row that were followed by a revision with the same inputs.
                      It starts below zero once such revisions have come with no seal.
                    type: integer
                  revision:
                    description: Revision is the revision that was sealed, or whose
                      seal is put off.
                    type: integer
                  time:
                    description: Time is when it was sealed, or is to be.
                    format: date-time
                    type: string
                required:
                - inputs
                - revision
                - time
                type: object
              leaks:
                description: Leaks lists the objects with a keep that their tool probably
                  wrote by mistake.
                items:
                  description: RememberedKeep says why an object is to be kept.
                  properties:
                    byHand:
                      description: ByHand is true if a person wrote one of the marks,
                        so that no chart and no commit may take it back.
                      type: boolean
                    causes:
                      description: Causes are the reasons to keep the object other
                        than its own marks.
                      items:
                        description: Cause is a policy, a parent or another object
                          for whose sake an object is kept.
                        properties:
                          holder:
                            description: Holder is the kept object that depends on
                              this one.
                            properties:
                              group:
                                description: Group is the API group; empty for the
                                  core group.
                                type: string
                              kind:
                                description: Kind is the object's kind, such as PersistentVolumeClaim.
                                type: string
                              name:
                                description: Name is the object's name.
                                type: string
                              namespace:
                                description: Namespace is empty for a cluster-scoped
                                  object.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          lapsingSince:
                            description: LapsingSince is when the source stopped asking,
                              with the app still installed.
                            format: date-time
                            type: string
                          readBy:
                            description: ReadBy lists those that were last seen to
                              read it, if none has used it with that claim.
                            items:
                              type: string
                            type: array
                          reason:
                            description: Reason is Policy, Parent, Release, Provisional,
                              Dependency or Recovered.
                            type: string
                          retainFor:
                            description: RetainFor is the policy's time limit.
                            type: string
                          source:
                            description: Source names what asked, such as "KeepPolicy
                              shop/databases".
                            type: string
                          usedBy:
                            description: UsedBy lists the Deployments and StatefulSets
                              that were last seen to use this Secret with that claim.
                            items:
                              type: string
                            type: array
                          whole:
                            description: Whole is true if the policy keeps all of
                              the release, whose delete hooks are then not to run.
                            type: boolean
                        required:
                        - reason
                        - source
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    deletedOwner:
                      description: DeletedOwner is the UID of the owner that it has
                        outlived.
                      type: string
                    droppedAt:
                      description: DroppedAt is when a revision of the app ceased
                        to list or mount the claim.
                      format: date-time
                      type: string
                    eventDue:
                      description: EventDue is true if a command has recorded the
                        save, and the controller has yet to tell of it.
                      type: boolean
                    group:
                      description: Group is the API group; empty for the core group.
                      type: string
                    inApp:
                      description: InApp is true if the object was part of the installed
                        app when Keeper last looked. Its leaving then counts as a
                        save.
                      type: boolean
                    inUse:
                      description: InUse is true while a Pod or another tool uses
                        what the removed app has left. retainFor does not count meanwhile.
                      type: boolean
                    kind:
                      description: Kind is the object's kind, such as PersistentVolumeClaim.
                      type: string
                    marks:
                      description: |-
                        Marks are the marks that people put on the object. Keeper puts them back
                        after a forced replacement.
                      items:
                        description: Mark is a label or an annotation that asks for
                          an object to be kept.
                        properties:
                          key:
                            description: Key is the key of the label or annotation.
                            type: string
                          label:
                            description: Label is true for a label and false for an
                              annotation.
                            type: boolean
                          value:
                            description: Value is the part of its value that asks
                              for the keep.
                            type: string
                        required:
                        - key
                        - value
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                    ownerGoneAt:
                      description: OwnerGoneAt is when Keeper saw the last owner of
                        an object of no app go. A policy's retainFor counts from it.
                      format: date-time
                      type: string
                    saved:
                      description: Saved is set while the object has outlived a removal,
                        a prune or its owner.
                      properties:
                        at:
                          description: At is when Keeper saw it happen.
                          format: date-time
                          type: string
                        from:
                          description: From is Removal, Prune or Owner.
                          type: string
                      required:
                      - at
                      - from
                      type: object
                    uid:
                      description: UID tells the object from a later one of the same
                        name, which inherits nothing.
                      type: string
                    unusedSince:
                      description: UnusedSince is when that use ended. retainFor counts
                        from it.
                      format: date-time
                      type: string
                  required:
                  - kind
                  - name
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              parent:
                description: Parent is what drives the app or drove it last, such
                  as a HelmRelease.
                properties:
                  group:
                    description: Group is the API group; empty for the core group.
                    type: string
                  kind:
                    description: Kind is the object's kind, such as PersistentVolumeClaim.
                    type: string
                  name:
                    description: Name is the object's name.
                    type: string
                  namespace:
                    description: Namespace is empty for a cluster-scoped object.
                    type: string
                required:
                - kind
                - name
                type: object
              parentDeletion:
                description: ParentDeletion is set from the moment that the parent
                  is deleted.
                properties:
                  began:
                    description: Began is when it was deleted. It is missing if Keeper
                      did not see that.
                    format: date-time
                    type: string
                  ended:
                    description: Ended is when Keeper saw it gone.
                    format: date-time
                    type: string
                type: object
              parentTraits:
                description: ParentTraits are what the parent would still have after
                  a rename or a move, and would be known by.
                items:
                  type: string
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              reason:
                description: Reason is the note that was given with Keep.
                type: string
              removalDeletesNothing:
                description: RemovalDeletesNothing is true if the parent, when last
                  seen, would have left all its objects behind.
                type: boolean
              removedAt:
                description: RemovedAt is when Keeper saw the app gone. A policy's
                  retainFor counts from it.
                format: date-time
                type: string
              wishes:
                description: What Keeper remembers of each kept object.
                items:
                  description: RememberedKeep says why an object is to be kept.
                  properties:
                    byHand:
                      description: ByHand is true if a person wrote one of the marks,
                        so that no chart and no commit may take it back.
                      type: boolean
                    causes:
                      description: Causes are the reasons to keep the object other
                        than its own marks.
                      items:
                        description: Cause is a policy, a parent or another object
                          for whose sake an object is kept.
                        properties:
                          holder:
                            description: Holder is the kept object that depends on
                              this one.
                            properties:
                              group:
                                description: Group is the API group; empty for the
                                  core group.
                                type: string
                              kind:
                                description: Kind is the object's kind, such as PersistentVolumeClaim.
                                type: string
                              name:
                                description: Name is the object's name.
                                type: string
                              namespace:
                                description: Namespace is empty for a cluster-scoped
                                  object.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          lapsingSince:
                            description: LapsingSince is when the source stopped asking,
                              with the app still installed.
                            format: date-time
                            type: string
                          readBy:
                            description: ReadBy lists those that were last seen to
                              read it, if none has used it with that claim.
                            items:
                              type: string
                            type: array
                          reason:
                            description: Reason is Policy, Parent, Release, Provisional,
                              Dependency or Recovered.
                            type: string
                          retainFor:
                            description: RetainFor is the policy's time limit.
                            type: string
                          source:
                            description: Source names what asked, such as "KeepPolicy
                              shop/databases".
                            type: string
                          usedBy:
                            description: UsedBy lists the Deployments and StatefulSets
                              that were last seen to use this Secret with that claim.
                            items:
                              type: string
                            type: array
                          whole:
                            description: Whole is true if the policy keeps all of
                              the release, whose delete hooks are then not to run.
                            type: boolean
                        required:
                        - reason
                        - source
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    deletedOwner:
                      description: DeletedOwner is the UID of the owner that it has
                        outlived.
                      type: string
                    droppedAt:
                      description: DroppedAt is when a revision of the app ceased
                        to list or mount the claim.
                      format: date-time
                      type: string
                    eventDue:
                      description: EventDue is true if a command has recorded the
                        save, and the controller has yet to tell of it.
                      type: boolean
                    group:
                      description: Group is the API group; empty for the core group.
                      type: string
                    inApp:
                      description: InApp is true if the object was part of the installed
                        app when Keeper last looked. Its leaving then counts as a
                        save.
                      type: boolean
                    inUse:
                      description: InUse is true while a Pod or another tool uses
                        what the removed app has left. retainFor does not count meanwhile.
                      type: boolean
                    kind:
                      description: Kind is the object's kind, such as PersistentVolumeClaim.
                      type: string
                    marks:
                      description: |-
                        Marks are the marks that people put on the object. Keeper puts them back
                        after a forced replacement.
                      items:
                        description: Mark is a label or an annotation that asks for
                          an object to be kept.
                        properties:
                          key:
                            description: Key is the key of the label or annotation.
                            type: string
                          label:
                            description: Label is true for a label and false for an
                              annotation.
                            type: boolean
                          value:
                            description: Value is the part of its value that asks
                              for the keep.
                            type: string
                        required:
                        - key
                        - value
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                    ownerGoneAt:
                      description: OwnerGoneAt is when Keeper saw the last owner of
                        an object of no app go. A policy's retainFor counts from it.
                      format: date-time
                      type: string
                    saved:
                      description: Saved is set while the object has outlived a removal,
                        a prune or its owner.
                      properties:
                        at:
                          description: At is when Keeper saw it happen.
                          format: date-time
                          type: string
                        from:
                          description: From is Removal, Prune or Owner.
                          type: string
                      required:
                      - at
                      - from
                      type: object
                    uid:
                      description: UID tells the object from a later one of the same
                        name, which inherits nothing.
                      type: string
                    unusedSince:
                      description: UnusedSince is when that use ended. retainFor counts
                        from it.
                      format: date-time
                      type: string
                  required:
                  - kind
                  - name
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status says whether each keep holds.
            properties:
              conditions:
                description: Conditions are Ready (every keep holds), Reconciling
                  and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              dependencies:
                description: Dependencies lists the objects outside the app that are
                  kept because kept objects depend on them.
                items:
                  description: ObjectStatus is the verdict on one object and how far
                    it holds.
                  properties:
                    group:
                      description: Group is the API group; empty for the core group.
                      type: string
                    kind:
                      description: Kind is the object's kind, such as PersistentVolumeClaim.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                    note:
                      description: Note is the object's keeper.dev/reason annotation,
                        or the policy's reason.
                      type: string
                    reason:
                      description: Reason is the rule behind the verdict.
                      type: string
                    saved:
                      description: Saved is set while the object has outlived a removal,
                        a prune or its owner.
                      properties:
                        at:
                          description: At is when Keeper saw it happen.
                          format: date-time
                          type: string
                        from:
                          description: From is Removal, Prune or Owner.
                          type: string
                      required:
                      - at
                      - from
                      type: object
                    source:
                      description: Source is what asked for it, such as the mark.
                        For a dependency it is "holds" and the kept object that needs
                        this one.
                      type: string
                    state:
                      description: |-
                        State is Sealed, Guarded, Orphaned, Unguarded, Released, Pending, Audited or Unknown.
                        Released means that Keeper has taken out the chart's keep, so that an uninstall deletes the object. It is not a PersistentVolume's phase.
                      type: string
                    until:
                      description: Until is when the keep will be taken back, if a
                        countdown is running.
                      format: date-time
                      type: string
                  required:
                  - kind
                  - name
                  - reason
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              kept:
                description: Kept is the number of kept objects.
                type: integer
              lastSaved:
                description: LastSaved is the latest time at which one of the objects
                  was saved.
                format: date-time
                type: string
              notices:
                description: Notices are things to know or to do. The Ready condition
                  repeats the most urgent.
                items:
                  description: Notice is one thing that Keeper has to say about an
                    app.
                  properties:
                    message:
                      description: Message names the object, the consequence and the
                        next step.
                      type: string
                    reason:
                      description: Reason is a stable CamelCase code.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              objects:
                description: Objects lists each object that is kept, or whose chart's
                  keep Keeper has taken out.
                items:
                  description: ObjectStatus is the verdict on one object and how far
                    it holds.
                  properties:
                    group:
                      description: Group is the API group; empty for the core group.
                      type: string
                    kind:
                      description: Kind is the object's kind, such as PersistentVolumeClaim.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                    note:
                      description: Note is the object's keeper.dev/reason annotation,
                        or the policy's reason.
                      type: string
                    reason:
                      description: Reason is the rule behind the verdict.
                      type: string
                    saved:
                      description: Saved is set while the object has outlived a removal,
                        a prune or its owner.
                      properties:
                        at:
                          description: At is when Keeper saw it happen.
                          format: date-time
                          type: string
                        from:
                          description: From is Removal, Prune or Owner.
                          type: string
                      required:
                      - at
                      - from
                      type: object
                    source:
                      description: Source is what asked for it, such as the mark.
                        For a dependency it is "holds" and the kept object that needs
                        this one.
                      type: string
                    state:
                      description: |-
                        State is Sealed, Guarded, Orphaned, Unguarded, Released, Pending, Audited or Unknown.
                        Released means that Keeper has taken out the chart's keep, so that an uninstall deletes the object. It is not a PersistentVolume's phase.
                      type: string
                    until:
                      description: Until is when the keep will be taken back, if a
                        countdown is running.
                      format: date-time
                      type: string
                  required:
                  - kind
                  - name
                  - reason
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              overrides:
                additionalProperties:
                  type: integer
                description: 'Overrides counts, for each policy, the objects that
                  it selects and that say keeper.dev/keep: "false".'
                type: object
              policies:
                description: Policies counts what each policy keeps here.
                items:
                  description: PolicyTally is what one policy keeps of one app.
                  properties:
                    objects:
                      description: Objects is the number of objects.
                      type: integer
                    source:
                      description: Source names the policy.
                      type: string
                    storage:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Storage adds up the sizes of the claims and volumes
                        among them.
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                  required:
                  - objects
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              release:
                description: Release is the status of the app, such as that of a Helm
                  release's newest revision. It is "gone" for a removed app, and "none"
                  for the objects of no app.
                type: string
              revision:
                description: Revision is the newest revision.
                type: integer
              sealing:
                description: 'Sealing says when Keeper edits Helm''s record so that
                  an uninstall skips kept objects: early at each revision, or late
                  once an uninstall has begun.'
                enum:
                - early
                - late
                type: string
              tool:
                description: Tool names what drives the app.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
