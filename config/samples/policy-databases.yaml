# Keep the claims and the passwords of a namespace's databases, but not their caches.
apiVersion: keeper.dev/v1alpha1
kind: KeepPolicy
metadata:
  name: databases
spec:
  releases: ["postgres-*"]
  keep:
    - kind: pvc
    - {kind: secret, name: "*-auth"}
  except:
    - {kind: pvc, name: "*-cache"}
  reason: Customer data
