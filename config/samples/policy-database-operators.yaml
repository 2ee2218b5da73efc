# CloudNativePG and ECK delete a claim themselves when they scale down, and stop their other work while that is refused.
# So keep the database's resource, which owns the claims, and give the claims a month in the trash.
# Any other policy that keeps claims in these namespaces needs the same exceptions.
apiVersion: keeper.dev/v1alpha1
kind: ClusterKeepPolicy
metadata:
  name: database-operators
spec:
  namespaceSelector:
    matchLabels: {environment: production}
  keep:
    # Leave out the kind of an operator that you do not have.
    - kind: Cluster.postgresql.cnpg.io
    - kind: Elasticsearch.elasticsearch.k8s.elastic.co
    - kind: PersistentVolumeClaim
  except:
    - kind: PersistentVolumeClaim
      selector:
        matchExpressions: [{key: cnpg.io/cluster, operator: Exists}]
    - kind: PersistentVolumeClaim
      selector:
        matchExpressions: [{key: elasticsearch.k8s.elastic.co/cluster-name, operator: Exists}]
  reason: Production data
---
apiVersion: keeper.dev/v1alpha1
kind: TrashPolicy
metadata:
  name: database-operators
spec:
  retainFor: 30d
  namespaceSelector:
    matchLabels: {environment: production}
