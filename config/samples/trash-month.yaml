# A month in the trash for the volumes of production, but none for its caches.
apiVersion: keeper.dev/v1alpha1
kind: TrashPolicy
metadata:
  name: month
spec:
  retainFor: 30d
  namespaceSelector:
    matchLabels: {environment: production}
  except:
    - name: "*-cache"
