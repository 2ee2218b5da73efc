<!-- Generated from the CRDs and internal/docs/gen/api.tpl by "make generate". Do not edit. -->

# API

The resources are in `keeper.dev/v1alpha1`, and `kubectl get keeper -A` lists all four kinds. [Policies](policies.md) has examples,
[Troubleshooting](troubleshooting.md) has the reasons of the conditions, and [Words](how-it-works.md#words) explains tag, seal, record and parent.

## Labels and annotations

Each key is an annotation, unless the table says otherwise. You set the first ones. Other tools' [markers](how-it-works.md#marks) count too.

| Key | On | Meaning |
|---|---|---|
| `keeper.dev/keep` | Any object, also as a label. The annotation wins. | `false`, `no`, `n`, `off` or `0` ends the object's keep, even against its chart. Any other value keeps it. `until TIME`, in RFC 3339, keeps it [until then](ci.md#spare-an-environment-for-a-while), but sets no limit where a chart or Git writes it. |
| `keeper.dev/override` | Any object | It takes the values of `keeper.dev/keep`, and wins over that. `keeper keep` and `unkeep` write it where a chart or Git owns `keeper.dev/keep`. |
| `keeper.dev/reason` | A kept object | It is a note on why the object is kept. |
| `keeper.dev/retired` | A kept claim | `"true"` says that the app is [meant to run on another volume](flux.md#an-app-on-an-empty-volume). |
| `keeper.dev/keep-children` | An app's parent, or what applies the parent, also as a label | It keeps `all` of the app, or kinds such as `pvc,secret`. In a label, write `pvc_secret`. `true`, `yes`, `on` and `1` mean `all`. |
| `keeper.dev/sealing` | A release, through Helm's `--labels` | It chooses `early` or [`late`](helm.md#late-sealing) sealing. |
| `keeper.dev/clear-leaks` | A Retention. A Bundle or a BundleDeployment, also as a label. | `true` [clears leaked keeps](fleet.md#leaked-keeps). Add the kinds or `KIND/NAME`s to clear as well. |

Keeper writes these:

| Key | On | Value |
|---|---|---|
| `keeper.dev/guarded` | A kept object | Its own `Kind/name`, so that a copy on another object means nothing. |
| `keeper.dev/guard` | A kept object, as a label. [Custom resources](how-it-works.md#the-tag) and [some of Argo CD's objects](argocd.md#what-keeper-writes) do not get it. | `"true"` |
| `keeper.dev/kept-for` | An object that is kept without a mark | The policy, parent or release that asked, or a provisional keep. Otherwise `dependents`, `its chart`, `keeper adopt` or `an unfinished keeper unkeep`. |
| `keeper.dev/also-kept-for` | An object with `keeper.dev/kept-for` | Up to 20 others that asked, with semicolons between them. They stand in for a lost Retention. |
| `keeper.dev/guarded-in` | An object with `keeper.dev/kept-for` | Its own namespace, so that a copy in another namespace means nothing. |
| `keeper.dev/kept-because` | An object that a policy keeps | The policy's `reason`, which the refusal shows. |
| `keeper.dev/locked-by` | An object that a locked policy keeps, and its dependencies | That policy. |
| `keeper.dev/kept-with` | A Secret that is kept for a claim, if no release ties the two together | The name of one such claim. |
| `keeper.dev/keep-ended` | An object whose keep has ended, while a policy's rule or the [register](how-it-works.md#the-register) still has it | A list with commas. It begins with the object's UID, which frees it from the register. `left behind` follows if the object has lost its release or owner, and then the policies that it is free of. |
| `keeper.dev/release-keep` | An object that `keeper keep release/NAME` keeps | That request in JSON, with any time limit. Keeper makes a lost Retention again from it. |
| `keeper.dev/mark-copy` | An object whose mark came from `kubectl apply --server-side` | That mark, so that Keeper can put it back after the first apply of a Kustomization or a ResourceSet. |
| `keeper.dev/frozen` | A kept Secret that no running release lists | `"true"`, so that the guard [refuses new values](dependencies.md#passwords). Set `"false"` to accept them. |
| `keeper.dev/unfrozen.RELEASE` | The Namespace of that release's records | `NAMESPACE/NAME` of each kept Secret that a reinstall might overwrite, with commas. A new install [waits until they are frozen](dependencies.md#a-reinstall-before-the-freeze). |
| `keeper.dev/unfrozen` | A Namespace with such an annotation, as a label | `"true"` |
| `keeper.dev/kept-in` | A kept object whose Helm annotations do not name its Retention | `NAMESPACE/NAME` of that Retention. |
| `keeper.dev/listed-by` | An object that was [adopted by force](rename.md#taking-from-a-release-that-is-still-installed) | `NAMESPACE/NAME` of the release that still lists it. |
| `keeper.dev/discarding` | An object that `keeper discard` is about to delete | Its former app and that app's parent, or `named`. After an interruption, the command finds the object by this. |
| `keeper.dev/left-by` | An object that Flux or Argo CD has skipped, and whose keep has ended | `NAMESPACE/NAME` of its former app's Retention. |
| `keeper.dev/trash-note` | A volume that the [trash](trash.md) covers | JSON with its claim's UID, its time in the trash, and what is needed to make the claim again. |
| `keeper.dev/let-go` | A volume that gets no trash, or is purged | Its claim's UID. The [hold](trash.md#how-it-works) lets the volume pass while its `claimRef` has that UID. |
| `keeper.dev/kept-claim` | The volume of [a kept claim that cannot stay](trash.md#a-kept-claim-that-cannot-stay) | The claim's UID. The volume gets no time limit. |
| `keeper.dev/volume-saved` | Such a claim, once its disk is safe | Its own UID. The guard then lets the claim go. |
| `keeper.dev/trashed` | A volume in the trash | The UIDs of the volume, its claim and the Namespace `kube-system`, with commas. |
| `keeper.dev/trashed-at`, `keeper.dev/purge-at`, `keeper.dev/purge-warned-at` | A volume in the trash | Times in RFC 3339. You may change `purge-at`, where `never` sets no limit. |
| `keeper.dev/purge-not-before` | A restored volume | When its last stay in the trash would have ended. Its disk does not go before then. |
| `keeper.dev/trash-restore` | A volume that `keeper trash restore` is moving, or has replaced | JSON from which a second run goes on. |
| `keeper.dev/lifted-until` | A kept claim that `restore --replace` is about to delete | When the controller ends the claim's exemption, and the value that `keeper.dev/override` had. |
| `keeper.dev/retry` | A helm-operator resource that is being deleted | A token whose change wakes the operator. |
| `keeper.dev/uninstall` | Keeper's own objects | How to remove Keeper. Other tools' markers on these objects are no marks. |
| `keeper.dev/settings` | The admission policy `keeper-guard` | The settings of `keeper install`, in JSON. |
| `keeper.dev/compiled-from`, `keeper.dev/revision` | The admission policies that the controller writes | Their rules or UIDs in JSON, and a token that differs with each write. |

| Field manager | What it writes |
|---|---|
| `keeper` | It writes tags. What it alone has written is never a mark. |
| `keeper-mark` | It writes marks on your behalf: for `keeper keep`, and when Keeper puts back, respells or shares a mark. |
| `keeper-adopt` | It writes Helm's ownership metadata. |
| `keeper-trash` | It writes the trash's annotations, and a volume's reclaim policy. |

{{resource "keeppolicies"}}

{{resource "clusterkeeppolicies"}}

{{resource "retentions"}}

{{resource "trashpolicies"}}

## Stored formats

What Keeper stores outlasts the version that wrote it, so each later version has to go on reading it. That goes for the resources of
`v1alpha1`, the keys and field managers above, and the edits of Helm's records below. A rollback can copy such an edit into a new
revision at any later time. Each edit can be undone from the record alone, byte for byte.

| Edit | How it is stored |
|---|---|
| A seal | The document becomes the one item of [a List that says keep](how-it-works.md#the-seal). The List has `keeper.dev/seal: CAUSE`. |
| The seal of a Secret | The List has the kind `Secret` and the Secret's name, so that other tools redact it. Its `items` make it a list for Helm. Every List that Keeper writes around a Secret has this form. |
| Taking out the chart's keep | The comment `# keeper.dev/released: BASE64` stands in place of the line with the resource policy, and encodes that line. |
| Either edit, in a chart's own List or where it would change the text's meaning | The comment `# keeper.dev/original: BASE64` encodes the whole document. One List for each object follows, behind `# keeper.dev/part` or `# keeper.dev/part released`. |
| The same, if the document has a Secret | The comment `# keeper.dev/original-in-secret` comes before the same Lists. The List of the first Secret has the whole document under `data`, as `keeper.dev-original`. |
| [A replaced Secret](dependencies.md#a-replaced-secret) | A List like a seal's, with the resource policy `leftover`, ends the manifest behind `# keeper.dev/leftover`. Its item is a Secret of the type `keeper.dev/leftover`, with no data. That Secret also follows the chart's hooks, as a hook for `pre-rollback`, `post-rollback` and `post-delete` with the path `keeper.dev/leftover/NAMESPACE`. |
| A disarmed hook | The hook gets the event `keeper.dev/pre-delete` or `keeper.dev/post-delete`, which Helm carries along and never fires. |

Keeper also reads a Secret in a List of the kind `List`, or behind `# keeper.dev/original:`. It rewrites either in the form above.

| Cause of a seal | Meaning |
|---|---|
| `early` | The seal was made while the release was installed. |
| `denied` | It was made after an uninstall had begun without it. |
| `unserved` | It hides a document from such an uninstall, because the document's kind has gone. |

Two writes cannot be undone. `keeper adopt --force` takes documents out of a record, and
[finishing a refused uninstall](helm.md#a-refused-uninstall) sets the record's status to `uninstalled`, and that of an earlier
record that is still `deployed` to `superseded`.
