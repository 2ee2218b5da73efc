# fullname prefixes the objects' names; the default is the release's name.
fullname: ""
message: hello
claim:
  enabled: true
  labels: {}
  annotations: {}
  # volume names the PersistentVolume to bind to.
  volume: ""
# broken adds an object that the API server refuses, after the others.
broken: false
# extra lists more documents, each a template.
extra: []
