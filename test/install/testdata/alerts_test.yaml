# Asking ALERTS, rather than for each rule, also shows that no other alert fires.
rule_files: [../../../config/monitoring/alerts.yaml]
tests:
- name: healthy, with a standby that fails its check and troubles that pass
  interval: 1m
  input_series:
  - {series: 'keeper_guard_enforced{pod="a"}', values: 1+0x60}
  - {series: 'keeper_guard_enforced{pod="b"}', values: 0+0x60}
  - {series: 'keeper_audit_mode{pod="a"}', values: 0+0x60}
  - {series: 'keeper_audit_mode{pod="b"}', values: 0+0x60}
  - {series: 'keeper_pending_keeps{pod="a"}', values: 0+0x55 3+0x5}
  - {series: 'keeper_blind{pod="a"}', values: 0+0x59 1}
  - {series: 'keeper_notices{pod="a",reason="KeepLapsing"}', values: 0+0x60}
  - {series: 'keeper_notices{pod="a",reason="KeptProvisionally"}', values: 0+0x55 3+0x5}
  - {series: 'keeper_notices{pod="a",reason="HookClaim"}', values: 1+0x60}
  - {series: 'keeper_waiting_uninstalls{pod="a"}', values: 0+0x50 1+0x10}
  - {series: 'keeper_seal_delay_seconds_bucket{pod="a",le="10"}', values: 0+1x60}
  - {series: 'keeper_seal_delay_seconds_bucket{pod="a",le="+Inf"}', values: 0+1x60}
  promql_expr_test:
  - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}

- name: audit mode is no fault
  interval: 1m
  input_series:
  - {series: keeper_guard_enforced, values: 0+0x60}
  - {series: keeper_audit_mode, values: 1+0x60}
  - {series: 'keeper_unready_releases{reason="AuditMode"}', values: 4+0x60}
  promql_expr_test:
  - {expr: ALERTS, eval_time: 60m, exp_samples: []}

- name: the controller has gone
  interval: 1m
  input_series:
  - {series: keeper_guard_enforced, values: 1+0x5 stale}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples: [{labels: '{alertname="KeeperDown"}', value: 1}]

- name: a blind leader beside a standby
  interval: 1m
  input_series:
  - {series: 'keeper_guard_enforced{pod="a"}', values: 1+0x5}
  - {series: 'keeper_blind{pod="a"}', values: 1+0x5}
  - {series: 'keeper_blind{pod="b"}', values: 0+0x5}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 3m
    exp_samples: [{labels: '{alertname="KeeperBlind"}', value: 1}]

- name: each notice has its own alert, and a countdown's comes first
  interval: 1m
  input_series:
  - {series: keeper_guard_enforced, values: 1+0x70}
  - {series: 'keeper_notices{reason="KeepLapsing"}', values: 1+0x70}
  - {series: 'keeper_notices{reason="KeepStale"}', values: 2+0x70}
  - {series: 'keeper_notices{reason="KeptProvisionally"}', values: 3+0x70}
  - {series: 'keeper_unready_releases{reason="KeptProvisionally"}', values: 3+0x70}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 2m
    exp_samples: [{labels: '{alertname="KeeperKeepsLapsing"}', value: 1}]
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 65m
    exp_samples:
    - {labels: '{alertname="KeeperKeepsLapsing"}', value: 1}
    - {labels: '{alertname="KeeperKeepsStale"}', value: 1}
    - {labels: '{alertname="KeeperKeptProvisionally"}', value: 1}

- name: every lasting trouble
  interval: 1m
  input_series:
  - {series: keeper_guard_enforced, values: 0+0x60}
  - {series: keeper_audit_mode, values: 0+0x60}
  - {series: keeper_pending_keeps, values: 3+0x60}
  - {series: keeper_waiting_uninstalls, values: 1+0x60}
  - {series: 'keeper_unready_releases{reason="RecordUnreadable"}', values: 2+0x60}
  - {series: 'keeper_unready_releases{reason="UninstallUnfinished"}', values: 1+0x60}
  - {series: 'keeper_seal_delay_seconds_bucket{le="10"}', values: 0+0x60}
  - {series: 'keeper_seal_delay_seconds_bucket{le="30"}', values: 0+1x60}
  - {series: 'keeper_seal_delay_seconds_bucket{le="+Inf"}', values: 0+1x60}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 60m
    exp_samples:
    - {labels: '{alertname="KeeperGuardNotEnforced"}', value: 1}
    - {labels: '{alertname="KeeperKeepsPending"}', value: 1}
    - {labels: '{alertname="KeeperReleasesNotReady"}', value: 1}
    - {labels: '{alertname="KeeperUninstallWaiting"}', value: 1}
    - {labels: '{alertname="KeeperSealingSlow"}', value: 1}
  alert_rule_test:
  - eval_time: 60m
    alertname: KeeperReleasesNotReady
    exp_alerts:
    - exp_labels: {severity: warning, reason: RecordUnreadable}
      exp_annotations:
        summary: 2 Retentions are not Ready, with the reason RecordUnreadable.
        description: Run kubectl get retentions -A. Each one's status names the next step.

- name: a healthy trash, with a deleted volume that is refused for its whole time, and states that pass
  interval: 1m
  input_series:
  - {series: keeper_guard_enforced, values: 1+0x70}
  - {series: 'apiserver_validating_admission_policy_check_total{policy="keeper-trash",enforcement_action="deny"}', values: 0+4x70}
  - {series: keeper_trash_waiting_claims, values: 0+0x68 1+0x1}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="trashed"}', values: 9+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="kept"}', values: 1+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="held"}', values: _x68 1+0x2}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="purging"}', values: _x60 1+0x10}
  - {series: 'keeper_trash_bytes{storage_class="fast",state="trashed"}', values: 1e12+0x70}
  - {series: 'keeper_trash_bytes{storage_class="slow",state="trashed"}', values: 1e12+0x70}
  promql_expr_test:
  - {expr: 'ALERTS{alertstate="firing"}', eval_time: 70m, exp_samples: []}

- name: a volume waits, and there is no metric of Keeper's
  interval: 1m
  input_series:
  - {series: 'apiserver_validating_admission_policy_check_total{instance="a",policy="keeper-trash",enforcement_action="deny"}', values: 0+4x30}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 25m
    exp_samples:
    - {labels: '{alertname="KeeperDown"}', value: 1}
    - {labels: '{alertname="KeeperVolumesWaiting"}', value: 1}

- name: the probes of a controller that is not scraped, and the guard's refusals, are no waiting volume
  interval: 1m
  input_series:
  - {series: 'apiserver_validating_admission_policy_check_total{policy="keeper-trash",enforcement_action="deny"}', values: 0+0x9 20+0x9 40+0x10}
  - {series: 'apiserver_validating_admission_policy_check_total{policy="keeper-guard",enforcement_action="deny"}', values: 0+10x30}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 23m
    exp_samples: [{labels: '{alertname="KeeperDown"}', value: 1}]

- name: every lasting trouble of the trash
  interval: 1m
  input_series:
  - {series: keeper_guard_enforced, values: 1+0x70}
  - {series: keeper_trash_waiting_claims, values: 2+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="held"}', values: 1+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="warned"}', values: 1+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="purging"}', values: 1+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="overdue"}', values: 1+0x70}
  - {series: 'keeper_trash_volumes{storage_class="fast",state="restoring"}', values: 1+0x70}
  - {series: 'keeper_trash_bytes{storage_class="fast",state="warned"}', values: 1099511627776+0x70}
  - {series: 'keeper_trash_bytes{storage_class="fast",state="overdue"}', values: 1099511627776+0x70}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 65m
    exp_samples:
    - {labels: '{alertname="KeeperVolumesHeld"}', value: 1}
    - {labels: '{alertname="KeeperClaimsWaitForTrash"}', value: 1}
    - {labels: '{alertname="KeeperPurgeSoon"}', value: 1}
    - {labels: '{alertname="KeeperPurgeStuck"}', value: 2}
    - {labels: '{alertname="KeeperRestoreUnfinished"}', value: 1}
    - {labels: '{alertname="KeeperTrashLarge"}', value: 1}
  alert_rule_test:
  - eval_time: 65m
    alertname: KeeperTrashLarge
    exp_alerts:
    - exp_labels: {severity: warning, storage_class: fast}
      exp_annotations:
        summary: The trash holds 2TiB of the class fast, which no quota counts.
        description: Run keeper trash list -A. Make room with keeper trash purge, or shorten the time with a TrashPolicy.
