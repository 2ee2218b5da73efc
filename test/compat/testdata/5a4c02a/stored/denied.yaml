# Written by "make compat". Do not edit.
namespace: denied
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      keeper.dev/guarded: Namespace/denied
      keeper.dev/kept-for: dependents
    creationTimestamp: "2026-12-30T04:19:32Z"
    labels:
      keeper.dev/guard: "true"
      kubernetes.io/metadata.name: denied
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
      time: "2026-12-30T04:19:32Z"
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
    name: denied
    uid: 6058f23e-5078-4a94-9256-8bceff597721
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
      meta.helm.sh/release-name: db
      meta.helm.sh/release-namespace: denied
    creationTimestamp: "2026-12-30T04:19:33Z"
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
      time: "2026-12-30T04:19:33Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T04:19:37Z"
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
    namespace: denied
    uid: e8b13dd8-201e-4cfa-b132-7c546e509726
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
    release: SDRzSUFBQUFBQUFDLyt4WFczUGlPaEwrS3k3dHc3NFl4cGVRR1Z5MUQrQU10eEJ5QWhrYlBFeWRraXlCSFhSYlMrYVd5bi9ma2cyRU9UUG43T1ZVYmUzRHB2S0FXdTN1Nyt0dWRVdXZnRU5HUUFBd0FqYkkrVXFBNEJXczhrTHBYekdSVkJ3SUJnSHdITysyNFhvTjMzbDJiZ0szSGZoZTgxUGI4Vzl2L1JzM0FUYWc4Ti84QUJPVkZyblV1ZUFnQUVPdU5LVFVTZ1dUbEdnQ2JLQTAxS1VDQVZDbEpJVWltR0R3Wm9NMGc0VTJHQm5SRUVNTnplOFRCeWdsc01HV0ZLcTI2amFkcHZPRHI0NmxtUEZsUGtaUWtiOHFheWNLblZsaVpRbjBRbEt0YkdzbENrdG54TkpFYVdWQmpxc1ZKa3dBRzBDWlJ4Y25XOC9Bb2lMZGdJQ1hsTnBBRXlZcDFFU0I0T3NGMjBYNEFVclpQRUJHRGJBS1B5Qyswc053V2k1aWx3N3ZSSHNZdHVKRnZIZVQrVU9aOEVpaGZpdEQ4WmYxS3V4dWtqakpjTHgzaG1GcmxzUjd1cGhQNkhoejJwODc5NHQ1VjBZc09xUWUzYUlYc2NZdm4rK2hSOHZrVHF5ZnZIYVpNTXFmNDk0dVpDN0YvZDVtTVo5bWoydXhIdFkrYm9jRC9mR0NaZUMyeC9Ga2kxZ2lrNTI4MG5WcDZrK3l4RHZyditORmNYUk12UjVQWnQxUHcwSFBSZjYwc2hQbWpoNC95U3p0MHppWmo0NHdicGVQZWRkN2VKSUZqRnVieDd6N25NU1RRekovdWtkeDVDemlhWWI3bjIvRHZMTkdyS2VUWjdFbXZscVAraGV1ZWpHUEhOaVJSendZU2NUdzV3dStRVGRML1ltUC9KR3grNEw4MFNHSko4NDR6cllwbjlCeFBNcndZRXBUdnJtdllqL0FFdmZYNnpGTk1qU0lhSHBvdmFCK1Q2Slp0NzE2a2gvSndWbkRlTEVlczZoY3hDT1Z4RTlWck1jelI0ZXN0NE5SUWxNK2tjaTd1UjBPRnZ1UWFZblkwKzJ3MTYza3FUK2xpRTlqNU8xZEZFZDNsZTBucVpQNU5FdjZQV2Z4TE82SFliZUsrV1BlL1VnT25VM0YyZmlmdVZYY1RSeSt3OHIyMllKRktqMFlqQ1lucC9WUm5QU20yemp1YVJSMnl1Rmd0MGFNbGtrL0tuSFljZXA4bk96MW96SUpUellHK3VONDF2WGhmQ3FHWVN0RHJMWEYvWjVqY3ZYdXAxY2kxbllXODZsRVh1dFk0M1hXdU45T0ZyR3JodUdOcWRQUzVEU0pXODd3cm83Vk1LejFrcmkxcWZ6enlTNkpINnI4THVMSlN6S2ZISi9qOWlhWlA5d09lM3FXeEwxTjVJOGs3a2UvSURhaDh4L3hlWFU4djV6dG45YlI0MVVjeTkvbk9xS3AxM1pUTnFIcDBjUy9VOHZtRVUzOTZiR3FJeU1MdTBmY2J4OFdNYWFQZVdjLzlVNDFjN0VsZjhPcndpaVR2Rk5Hcktkd0hCM0hiSFJBbnFZb3IzenI4ZXlQeitrWEx6cGdSbCtTZjcxRzhwUzFpeVMrdVUvOUxsMVVmTG83NUk4Y1V3K3hyNnZmajNtbjlmaThhVDNPWFh6Q1NSR3I4MVBYekNoREROUHYrczg4YzFMMitiM2V1ZjQ0SEV4M1ZWMkZWOSsreC9adndBWk1ZSjFYamUvN1NlQzBndGFucG52cis1KzhtOXRXQXQ2KzJXQUxhV202NVN0QWhkZ1FEb0lWcElyWUlLVXdaMFlPT1JjYW1nWnUxTjVzUURoRTFFd2FYWlRFakI5RTZHbHJLMmhaZVRaOW1leDFBVUh3OVpzTlZpV2xwMlpzQUJLbDROb3NNa0twTUxvcXpRaUQ1eTVlcjk1NU9JN2pOcXIvWjhjSnFuOHp4MVk1TmREcmIvNDVhOC96SGNQYUJxbmdxM3h0eUoxWlhzRzlHakdCQldWTzlwcHdzMUxOelNmVnpNV0hyYnZrbTV6andBcExwUVdiRWlYS0lpVjNaSlh6M0VScXljOGpNbGh5eXpMVWc4dlFVMDFNZUU1d2sreWhHYm5OVkxBbFY1S2tsZks2RUtVTXJKL3BXSlpLaFNTQk5ZR01LQWxUZ3MvbVZXQzkxcGp1VG01c1M5S3lnUFRLOFp2UlBzMW9WVG16ck1ZSm5TRmxWWCtLRkZ1Q0E4dWs5eUxUb29CcjhodGhpWW9UZGVPK3ZqVUUxdXZiMjBXalNtUndYbHFXa0lSM2ZobEcvcXplc1Y3MXdSQ3FoNzl0N1J1YkVwR0NFMDFVUXhha3d0SW8rWWFMSFcrc2NrS3hxa0c4TGZsMzE0R2F3U2t0Vlg0Zm9QeHBIbGF3SUR0Q3FaRmNGWGRndldhRXNxYktQbVJDYkFKTENxVWJtSmc3a1hIMjdjMEdEUEo4UlpRR0FXZzBHa3YrRjJ0VzBUZUZJai84ZU05WThwOERuSkcwSVByblZZSWFzTlRaa2l0ZDVIeDlkOTZWVUttZEtIQmdwYUlvU0tvYm1TZ1VhU0NvTlNrT1MvNm5BUDF4eERCcTFFZG15Uzg3cDBNY1dNdjZGQy9CbjRUd2l4RXBUYmlPcWk0U21xUDVlM0NNNU9yTXdEUWxTajBJYkFyeDY1UkFIQmU1Sm84OEpkL00vbnVaMXFWWWtMK1g1bllaL0ZEZmJqLy9qM2o4djFIOGJ6Y0tjNlMvZXhTY3V3Q3dnUWtIQ01EbERBQWJTS2l6K2xYejRhZXZoNnRHOE45clFSVVJzaVZjR3liZ2FoTjhPejBEaTVLYnNTWXpxT294WE0zNDg0UEp0U3YyVlVHWWQyZFZPVlVYbGZUd0t5TTZFeVlRU2tIdzlvOEFBQUQvLzRaTURuYWVEZ0FB
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:19:33Z"
    labels:
      modifiedAt: "1798604373"
      name: db
      owner: helm
      status: superseded
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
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
      time: "2026-12-30T04:19:36Z"
    name: sh.helm.release.v1.db.v1
    namespace: denied
    uid: 8d345a6c-e2c0-4104-8461-62b96d6ee35b
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLyt4WVczUHF1aFgrS3hyMW9lME1FR01IRWp6VEJ5Q2JXd2c1Z1d3YnZObHpScktGN2FCYkxabExNdm52SGRsQXlFNzJPWjJldHRPSFpuaXc1S1cxdm5YN2xwd1h5QkVqMElVUmhoV1k4cFdBN2d0Y3BablN2MFpFVXJFbkVYU2hiZG5OYXQydU90YWpkZW5XVzY1ajE2NWJsdE5zT3BmMUFGWWdSYjkzNExMV3NGcFhsNDFXODlvY2lBZ2wraWVpVjdYTFZxdlJhRjBkSkZXWXBWS25na01YM3BoenFlQWc1VUJtSXM2SVV1QXZJZ01xcFlScnVnY3JsRklTL1JWV29OSkk1d3E2TU9jcFZ4cFJtdklZdmxaZ21LQk1HMGNaMFNoQ0dwbm5ReUNRbExBQ055UlRwY0Y2emFwWkgyQzBnV0tJVW1BT1k2VElueFhZaWt3blFLeUF3RThrMUtvQ1ZpSURPaUZBRTZVVlFEd3FWaEZoQWxZZ2txbDNNckt4RFN3cXdqVjBlVTVwQldyQ0pFV2FLT2grTzJFN2JWNGdLV3Q3eEtnQlZ1Q0h4RkY2MkozbUM3OU9oemVpTmV3Mi9JVy9xd2Z6dXp6Z25zTDlSb0w5ci9HcTIxa0hmcEJFL3M0YWRodXp3Ti9SeFh4Q3grdkQrN2wxdTVoM3BNZThmV2pURFg0U2NmVDA1UmJaTkE5dVJQeGd0L0tBVWY3bzk3WmRWcWRSdjdkZXpLZkpmU3ppWVdtak9Sem9xeE9XUWIwMTlpY2J6QUlaYk9XWmJKMkd6aVFKN0tQOEcxN3NlOCtoM2VQQnJITTlIUFRxMkprV2VycXBwY2NQTWduNzFBL21vMmZrdC9MN3RHUGZQY2dNK1kzMWZkcDVEUHpKUHBnLzNHTGZzeGIrTkluNlg1cmR0QjFqMXRQQm80aUpvK0pSLytTclhzdzlDN1hsY3pRWVNjeWlMeWQ4ZzA0U09oTUhPeU9qOXdrN28zM2dUNnl4bjJ4Q1BxRmpmNVJFZ3lrTitmcTJpUDBna2xFL2pzYzBTUERBbytHKzhZVDdQWWxubmRicVFWNlJ2UlVqZnhHUG1aY3YvSkVLL0ljaTF1T1pwYnVzdDBWZVFFTStrZGkrYkE0SGkxMlhhWW5aUTNQWTZ4VDdvVE9sbUU5OWJPL3EyUGR1Q3QwUFVnZnphUkwwZTliaVVkd091NTBpNXZkcDU0cnMyK3ZDWjJOL1ZpL2lidUx3RGl2YkpRdm1xWEJ2TUpxY0hOYlA0aUEzM2ZoK1QrTnVPeDhPdGpGbU5BLzZYaDUxMjFhWmo0Tyt2cGNIM1lPT2diNGF6em9PbWsvRnNOdElNR3Rzb243UE1ybDZzOVBMTVd0WmkvbFVZcnZ4WE9LMTRxamZDaForWFEyN2w2Wk9jNVBUd0c5WXc1c3lWc051S1JmNGpYVmhuMCsyZ1g5WDVIZmhUNTZDK2VUNTBXK3RnL2xkYzlqVHM4RHZyVDFuSktPKzl3dG1FenIvaU04dTQvbjFxUCt3OXU3UDRwai8zTmNSRGUxV1BXUVRHajZiK0xmTHZibEhRMmY2WE5TUjJldDJucU4rYTcvd0kzcWZ0bmRUKzFBekoxM3lCNzhLakRKSTI3bkhlaXJ5dmVjeEcrMnhyU2xPQzl0NlBQdnRQdjFxZS91STBhZmduNitSTkdTdExQQXZiME9uUXhlRlA1MHRka2FXcVFmZjBjWHpmZHB1M0QrdUcvZnplblRBU1RFcjgxUFd6Q2pCTEtMditHZWVXQ0g3OGxidlhGOE5COU50VVZmZHM3TnZzZjBickVBbUlwMFd4UGQrUmxnTnQzRmRxemNkNTlxK2JEWUMrUHE5QWplSTVvWXRYeURPeEpwdzZLNFFWYVFDUTRwU1p2WVI1MElqUStCRzdMVUNDVWVZbWhta3M1eVlHWVlKUGJ6YUNKb1hsZzB2azUzT0VIUy9mYS9BVlU3cGdZd05RS0lVaXMwaUlaUUtJNnZDaERCMFpQRnk5ZWFIWlZuMWF2Rjd0Q3kzK0prUnQwcXBnVjZlK1gydmJkdXhqTmNWR0FxK1NtUGozTkhMTTdobkk4WUZTS1prcHdrM0sxVmJYNnRhS2k0MjlTVmZwenh5UVRkWFdyQXBVU0xQUW5KRFZpbFBUYVNXL0RnaTNTVUh3TGp1bm9hZXFrV0VweVNxa1IxaWtwSmFLTmlTSzBuQ1Fqak9SQzVkOEprTUFDb1VrcmhnZ2hoUkVvVWtPcXBYTG5ncE1kMGN6RlNBcEhtRzZKbmhWeU45bU5HcU1BWkE5WURPT0FXS1AwV3lEWWxjWU5KNzJ0TWlRekg1WVRQSDJjRjFZNzY4TjdqZzVmWDFKRkVrMGowdUFSQ1M4UFl2UTgrWmxXL0FpOTRiaDhyaFh3Rzc2anJISk9ORUUxV1ZHU213VkhPKzVtTExxNnVVMEVpVklGNlgvTjExb1BUZ2tKWWl2M2RJZnBxSEZjcklsbEJxZHM2SzJ3VXZDYUdzcHBLTFJJaTFDNlJRdWxwZXVENGErNWllczdJNHB1RE1QSGdwalRPVThsZjQvYlVDR2VMcGlpZ05YVml0VnBmOFQyQldoTklVbmJ6NGVHZFo4cytkblpFd0kvcnppc05WbE90a3laWE9VaDdmSE45S3BOUldaSkVMUXBGbEpOVFZSR1NLVkRIU21tVDdKZjlEZ0g0NytoR3VsdTIzNUtjM0IwSnd3YkpraENYOGd4REdxZm84SWt2NGk1RldtbkR0RldUVk5ReHdFZUdxa1RTRzN4ZEZXYnJId2ppV2UxVUttb1o3RjZ3SmthV0llU0paTFNLYkMwV0tyaXNxWk1sVFRaalJVd1UvWWdXZ1JQc3BwREl1Wnc2Y0JiQ0FhdGpneUJrQW9EQWtTdDJKeUxUaXR5bEJrWitsbXR6emtId3ZKZDVhOWRpT0dmbDdidTdZWi8xNTZ2TjZQLzJYY3ZCL3d2d2ZKc3ovVkU4ZEkzaGgyTzNmMlVNNUwyUDdzeTc2Q1FzZkcrdU5oODk2NlIwVEwzbkI3SWJ3MzMweUhtY0VyRUNqQ3Jyd3hHcXdBaVhTU2ZuTmUvSHB0K1VadGYrM0JoU3NRTEloWEJzdjROa0wrUDN3WDRZczUrYkNJeE9reWd0YWNmczdma3JibGNMem9rV2dDOHU0RmlOUDB2MnZqT2hFbUNBb2hlRHJQd0lBQVAvL25DSStPUDBRQUFBPQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:19:36Z"
    labels:
      modifiedAt: "1798604373"
      name: db
      owner: helm
      status: uninstalling
      version: "2"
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
      time: "2026-12-30T04:19:37Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
      manager: keeper
      operation: Update
      time: "2026-12-30T04:19:45Z"
    name: sh.helm.release.v1.db.v2
    namespace: denied
    uid: 865b0d68-d3d2-4f1c-98d6-d0bad9b3c9f6
  type: helm.sh/release.v1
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
            k:{"type":"Stalled"}:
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
      time: "2026-12-30T04:19:45Z"
    name: db
    namespace: denied
    uid: dfb270a3-a7f2-464a-b26a-7bdced343a8d
  spec:
    wishes:
    - kind: PersistentVolumeClaim
      marks:
      - key: helm.sh/resource-policy
        value: keep
      name: db-data
      namespace: denied
      uid: e8b13dd8-201e-4cfa-b132-7c546e509726
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:19:45Z"
      message: 'The uninstall of release denied/db was refused for kept objects, and
        its post-delete hooks are still due. To finish it, run: helm uninstall db
        -n denied'
      observedGeneration: 1
      reason: UninstallUnfinished
      status: "True"
      type: Stalled
    - lastTransitionTime: "2026-12-30T04:19:45Z"
      message: 'The uninstall of release denied/db was refused for kept objects, and
        its post-delete hooks are still due. To finish it, run: helm uninstall db
        -n denied'
      observedGeneration: 1
      reason: UninstallUnfinished
      status: "False"
      type: Ready
    dependencies:
    - kind: Namespace
      name: denied
      reason: Dependency
      source: holds PersistentVolumeClaim denied/db-data
      state: Guarded
    kept: 1
    notices:
    - message: 'The uninstall of release denied/db was refused for kept objects, and
        its post-delete hooks are still due. To finish it, run: helm uninstall db
        -n denied'
      reason: UninstallUnfinished
    objects:
    - kind: PersistentVolumeClaim
      name: db-data
      namespace: denied
      reason: Marked
      source: helm.sh/resource-policy=keep
      state: Sealed
    observedGeneration: 1
    release: uninstalling
    revision: 2
    sealing: early
    tool: Helm
rendered:
  sh.helm.release.v1.db.v1:
    hooks:
    - events:
      - post-delete
      name: farewell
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
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: databases.denied.example.com
      spec:
        group: denied.example.com
        scope: Namespaced
        names: {kind: Database, plural: databases}
        versions:
          - name: v1
            served: true
            storage: true
            subresources: {status: {}}
            schema:
              openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  sh.helm.release.v1.db.v2:
    hooks:
    - events:
      - post-delete
      name: farewell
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
      ---
      # Source: app/templates/app.yaml
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: databases.denied.example.com
      spec:
        group: denied.example.com
        scope: Namespaced
        names: {kind: Database, plural: databases}
        versions:
          - name: v1
            served: true
            storage: true
            subresources: {status: {}}
            schema:
              openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      ---
      # Source: app/templates/app.yaml
      apiVersion: denied.example.com/v1
      kind: Database
      metadata: {name: main}

