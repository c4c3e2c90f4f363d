image:
  repository: example.test/add-on
  tag: ""
group: add-on.bench.test
kinds: [Backup, Restore, Schedule, Target]
# The size of each CRD's schema.
fields: 150
components:
  controller: {replicas: 1, verbs: [get, list, watch, update, patch]}
  gateway: {replicas: 2, verbs: [get, list, watch]}
jobs:
  prepare: pre-install,pre-upgrade
  verify: post-install,post-upgrade
