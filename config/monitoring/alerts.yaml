groups:
- name: keeper
  rules:
  - alert: KeeperDown
    expr: absent(keeper_guard_enforced)
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Keeper's controller is not running, or not scraped.
      description: The API server still refuses to delete kept objects, but removals may wait, and a new or changed policy has no effect. Run kubectl get pods -n keeper-system.
  - alert: KeeperGuardNotEnforced
    expr: max without (instance, pod) (keeper_guard_enforced + keeper_audit_mode) == 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: Keeper's guard is not known to be enforced.
      description: Kept objects may be deleted. The controller's log says why it is not ready.
  - alert: KeeperBlind
    expr: max without (instance, pod) (keeper_blind) > 0
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: Keeper's controller does not see what changes in the cluster.
      description: The API server still refuses to delete kept objects, but Keeper may miss new ones and changes of policies. The controller's log says which watch fails.
  - alert: KeeperKeepsLapsing
    expr: sum without (instance, pod) (keeper_notices{reason="KeepLapsing"}) > 0
    for: 1m
    labels:
      severity: warning
    annotations:
      summary: Keeps of {{ $value }} apps are about to end, because what asked for them has stopped asking.
      description: Run kubectl get retentions -A -o yaml. The notice KeepLapsing says which objects, and when.
  - alert: KeeperKeepsStale
    expr: sum without (instance, pod) (keeper_notices{reason="KeepStale"}) > 0
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} apps have claims or volumes that stay kept although nothing asks for that.'
      description: Run kubectl get retentions -A. Put back the policy or label that the notice KeepStale names, or run keeper unkeep.
  - alert: KeeperKeptProvisionally
    expr: sum without (instance, pod) (keeper_notices{reason="KeptProvisionally"}) > 0
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Keeper cannot read what drives {{ $value }} apps, such as their BundleDeployments.
      description: Their claims are kept meanwhile, but other objects that keeper.dev/keep-children asks for there may not be. Run kubectl get retentions -A, and read the notice KeptProvisionally.
  - alert: KeeperKeepsPending
    expr: sum without (instance, pod) (keeper_pending_keeps) > 0
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} keeps do not hold yet.'
      description: Run kubectl get retentions -A, and read those that are not Ready.
  - alert: KeeperReleasesNotReady
    expr: sum without (instance, pod) (keeper_unready_releases{reason!~"AuditMode|GuardNotEnforced|Uninstall.*|KeepLapsing|KeepStale|KeptProvisionally"}) > 0
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} Retentions are not Ready, with the reason {{ $labels.reason }}.'
      description: Run kubectl get retentions -A. Each one's status names the next step.
  - alert: KeeperUninstallWaiting
    expr: sum without (instance, pod) (keeper_waiting_uninstalls) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} uninstalls are held up by kept objects.'
      description: Run kubectl get retentions -A. The status of each release that is uninstalling says how to finish.
  - alert: KeeperSealingSlow
    expr: histogram_quantile(0.9, sum without (instance, pod) (rate(keeper_seal_delay_seconds_bucket[15m]))) > 10
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: One in ten of Keeper's edits of Helm's records takes more than ten seconds.
      description: The edit makes an uninstall skip kept objects, so one that comes before it is refused once. Give the controller more CPU, or raise --concurrent.
  # The API server counts these, so the alert needs no metric of Keeper's. Kubernetes tries a held volume four times a minute.
  # A controller that looks after the trash silences it: its probes are refused too, and so is a volume that was itself deleted.
  - alert: KeeperVolumesWaiting
    expr: |-
      sum(rate(apiserver_validating_admission_policy_check_total{policy="keeper-trash",enforcement_action="deny"}[5m])) * 60 > 1
      unless on () keeper_trash_waiting_claims
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The volumes of deleted claims wait for Keeper's controller, which is not running.
      description: Their disks are whole, and still cost money. Start the controller, and leave the admission policy keeper-trash in place, as its deletion wipes them. Run keeper trash list -A.
  - alert: KeeperVolumesHeld
    expr: sum without (instance, pod, state) (keeper_trash_volumes{state="held"}) > 0
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Keeper's controller has neither put {{ $value }} volumes of the class {{ $labels.storage_class }} in the trash nor let them go.
      description: Their disks are whole. The controller's log says which write fails. Run keeper trash list -A.
  - alert: KeeperClaimsWaitForTrash
    expr: sum without (instance, pod) (keeper_trash_waiting_claims) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} claims are Pending, and name a volume in the trash or get none from a class that has trash.'
      description: Run keeper audit -A to see them. Get a volume back with keeper trash restore, or make room with keeper trash purge.
  - alert: KeeperPurgeSoon
    expr: sum without (instance, pod, state) (keeper_trash_volumes{state="warned"}) > 0
    for: 1m
    labels:
      severity: info
    annotations:
      summary: The disks of {{ $value }} volumes of the class {{ $labels.storage_class }} will be deleted from the trash within a day.
      description: Run keeper trash list -A to see when. Get one back with keeper trash restore, or keep it in the trash with keeper keep pv/NAME.
  - alert: KeeperPurgeStuck
    expr: sum without (instance, pod) (keeper_trash_volumes{state=~"purging|overdue"}) > 0
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} volumes of the class {{ $labels.storage_class }} stay {{ $labels.state }}, and their disks still cost money.'
      description: Run keeper audit -A, which says what holds each purge up.
  - alert: KeeperRestoreUnfinished
    expr: sum without (instance, pod, state) (keeper_trash_volumes{state="restoring"}) > 0
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: '{{ $value }} volumes of the class {{ $labels.storage_class }} are half restored.'
      description: Run keeper audit -A, which gives the command that finishes each restore.
  - alert: KeeperTrashLarge
    expr: sum without (instance, pod, state) (keeper_trash_bytes) > 1024 ^ 4
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: The trash holds {{ $value | humanize1024 }}B of the class {{ $labels.storage_class }}, which no quota counts.
      description: Run keeper trash list -A. Make room with keeper trash purge, or shorten the time with a TrashPolicy.
