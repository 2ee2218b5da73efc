<!-- Generated from the CRDs and internal/docs/gen/api.tpl by "make generate". Do not edit. -->

# API

The resources are in `keeper.dev/v1alpha1`, and `kubectl get keeper -A` lists all four kinds.
[Policies](policies.md) has examples, and [Troubleshooting](troubleshooting.md) the reasons of the conditions.

## Labels and annotations

You set these. Other tools' [markers](how-it-works.md#marks) count too.

| Key | On | Value |
|---|---|---|
| `keeper.dev/keep` | any object, as an annotation or a label; the annotation comes first | `false`, `no`, `n`, `off` or `0` ends its keep, even against its chart; any other value keeps it |
| `keeper.dev/override` | any object, as an annotation | the same, and it comes before both; `keeper keep` and `unkeep` write it where a chart or Git owns `keeper.dev/keep` |
| `keeper.dev/reason` | a kept object, as an annotation | a note on why |
| `keeper.dev/retired` | a kept claim, as an annotation | `"true"` says that its app is [meant to run on another volume](flux.md#an-app-on-an-empty-volume) |
| `keeper.dev/keep-children` | an app's parent or what applies that, as an annotation or a label | `all`, or kinds such as `pvc,secret`; in a label, `pvc_secret` |
| `keeper.dev/sealing` | a release, through Helm's `--labels` | `early` or [`late`](helm.md#late-sealing) |
| `keeper.dev/clear-leaks` | a Retention, as an annotation; a Bundle or BundleDeployment, also as a label | `true`, and the kinds or `KIND/NAME`s to [clear as well](fleet.md#leaked-keeps) |

Keeper writes these. They are annotations, unless the table says otherwise.

| Key | On | Value |
|---|---|---|
| `keeper.dev/guarded` | a kept object | its own `Kind/name`, so that a copy on another object means nothing |
| `keeper.dev/guard` | a kept object, as a label; not [a custom resource](how-it-works.md#the-tag), nor [one of Argo CD's with no other label](argocd.md#what-keeper-writes) | `"true"` |
| `keeper.dev/kept-for` | an object that something other than a mark keeps | the policy, parent or release that asked; a provisional keep; or `dependents`, `its chart`, `keeper adopt` or `an unfinished keeper unkeep` |
| `keeper.dev/guarded-in` | an object with `keeper.dev/kept-for` | its own namespace, so that a copy in another one means nothing |
| `keeper.dev/kept-because` | an object that a policy keeps | that policy's `reason`, for the refusal |
| `keeper.dev/locked-by` | an object that a locked policy keeps, and its dependencies | that policy |
| `keeper.dev/kept-with` | a Secret that is kept for a claim that no release ties it to | the name of one such claim |
| `keeper.dev/keep-ended` | an object whose keep has ended, while a policy's rule or the register still has it | its UID, which frees it from the register; then, after commas, `left behind` if it has lost its release or owner, and the policies that it is free of |
| `keeper.dev/release-keep` | an object that `keeper keep release/NAME` keeps | a copy of that request in JSON, from which a lost Retention is made again |
| `keeper.dev/frozen` | a kept Secret that no running release lists | `"true"`: the guard [refuses new values](dependencies.md#passwords); set `"false"` to accept them |
| `keeper.dev/unfrozen.RELEASE` | the Namespace of that release's records | `NAMESPACE/NAME` of each kept Secret that a reinstall might overwrite, separated by commas; a new install [waits for the freeze](dependencies.md#a-reinstall-before-the-freeze) |
| `keeper.dev/unfrozen` | a Namespace with such an annotation, as a label | `"true"` |
| `keeper.dev/kept-in` | a kept object whose Helm annotations do not name its Retention | `NAMESPACE/NAME` of that Retention |
| `keeper.dev/listed-by` | an object [adopted by force](rename.md#taking-from-a-release-that-is-still-installed) | `NAMESPACE/NAME` of the release that still lists it |
| `keeper.dev/discarding` | an object that `keeper discard` is about to delete | its former app and that app's parent, or `named`; an interrupted command finds the object again by it |
| `keeper.dev/left-by` | an object that Flux or Argo CD has skipped, and whose keep has ended | `NAMESPACE/NAME` of its former app's Retention |
| `keeper.dev/trash-note` | a volume that gets [trash](trash.md) | JSON: its claim's UID, its time, and what is needed to make the claim again |
| `keeper.dev/let-go` | a volume that gets no trash, or is purged | its claim's UID; the hold lets it pass while `claimRef` has that |
| `keeper.dev/kept-claim` | the volume of a kept claim that cannot stay | that claim's UID; the volume gets no time limit |
| `keeper.dev/volume-saved` | that claim, once its disk is safe | its own UID; the guard then lets it go |
| `keeper.dev/trashed` | a volume in the trash | the UIDs of the volume, of its claim and of the Namespace `kube-system`, separated by commas |
| `keeper.dev/trashed-at`, `keeper.dev/purge-at`, `keeper.dev/purge-warned-at` | a volume in the trash | times in RFC 3339; you may change the second, where `never` sets no limit |
| `keeper.dev/purge-not-before` | a restored volume | when its last stay in the trash would have ended; its disk does not go before then |
| `keeper.dev/trash-restore` | a volume that `keeper trash restore` is moving, or has replaced | JSON from which a second run goes on |
| `keeper.dev/lifted-until` | a kept claim that `restore --replace` is about to delete | when the controller ends its exemption, and the value that `keeper.dev/override` had |
| `keeper.dev/retry` | a helm-operator resource that is being deleted | a token whose change wakes the operator |
| `keeper.dev/uninstall` | Keeper's own objects, on which other tools' markers are no marks | how to remove Keeper |
| `keeper.dev/settings` | the admission policy `keeper-guard` | the settings of `keeper install`, in JSON |
| `keeper.dev/compiled-from`, `keeper.dev/revision` | the admission policies that the controller compiles | their rules or UIDs in JSON, and a token that differs with each write |

| Field manager | Writes |
|---|---|
| `keeper` | tags; what it alone wrote is never a mark |
| `keeper-mark` | on your behalf: `keeper keep`, and a mark that is put back, respelled or shared |
| `keeper-adopt` | Helm's ownership metadata |
| `keeper-trash` | the trash's annotations, and a volume's reclaim policy |

{{resource "keeppolicies"}}

{{resource "clusterkeeppolicies"}}

{{resource "retentions"}}

{{resource "trashpolicies"}}

## Stored formats

These outlast the Keeper that wrote them, so each later version has to go on reading them: resources of
`v1alpha1`, the keys and field managers above, and the edits of a record below. A rollback copies an edit
into a new revision at any later time. Each edit can be undone from the record alone, byte for byte.

| Edit | Stored as |
|---|---|
| seal | the document, indented as the one item of [a List that says keep](how-it-works.md#the-seal), with `keeper.dev/seal: CAUSE` |
| seal of a Secret | the same, but this List, like each that Keeper writes around a Secret, has the kind `Secret` and the Secret's name, so that other tools redact it; its `items` make it a list for Helm |
| taking out the chart's keep | the comment `# keeper.dev/released: BASE64` in place of the line with the resource policy, which it holds |
| either, in a chart's own List or in text that would change its meaning | the comment `# keeper.dev/original: BASE64` with the whole document, then one List for each object, behind `# keeper.dev/part` or `# keeper.dev/part released` |
| the same, if the document has a Secret | the comment `# keeper.dev/original-in-secret`, then the same Lists; that of the first Secret has the whole document under `data`, as `keeper.dev-original` |
| [leftover](dependencies.md#a-replaced-secret) | at the end of the manifest, behind `# keeper.dev/leftover`, a List like a seal's with the resource policy `leftover`, whose item is a Secret of the type `keeper.dev/leftover` with no data; and after the chart's hooks, that Secret as a hook with the path `keeper.dev/leftover/NAMESPACE`, for `pre-rollback`, `post-rollback` and `post-delete` |
| disarmed hook | the event `keeper.dev/pre-delete` or `keeper.dev/post-delete`, which Helm carries along and never fires |

Keeper also reads a Secret in a List of the kind `List`, or behind `# keeper.dev/original:`, and rewrites it in the form above.

| Cause of a seal | Meaning |
|---|---|
| `early` | It was made while the release was installed. |
| `denied` | It was made after an uninstall had begun without it. |
| `unserved` | It hides from that uninstall a document whose kind is gone. |

Two writes are for good. `keeper adopt --force` takes documents out of a record, and [finishing a refused uninstall](helm.md#a-refused-uninstall) sets its status to `uninstalled`.
