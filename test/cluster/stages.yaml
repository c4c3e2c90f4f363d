# What kwok does to pods in a kubelet's place. pods.go names the images and annotations.
# It tends a node's pods only if it has a stage for nodes.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-start
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
    - {key: .status.phase, operator: NotIn, values: [Running]}
  next:
    statusTemplate: |
      phase: Running
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-start
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.startTime, operator: DoesNotExist}
    - {key: '.metadata.annotations["cluster.test/hold"]', operator: DoesNotExist}
  delay:
    durationMilliseconds: 0
    durationFrom:
      expressionFrom: '.metadata.annotations["cluster.test/delay"]'
  next:
    statusTemplate: |
      {{ $now := Now | Quote }}
      {{ $restarts := ne .spec.restartPolicy "Never" }}
      {{ $phase := "Running" }}
      {{ $ready := "True" }}
      containerStatuses:
      {{ range .spec.containers }}
      - name: {{ Quote .name }}
        image: {{ Quote .image }}
      {{ if eq .image "cluster.test/unpullable" }}
      {{ $phase = "Pending" }}{{ $ready = "False" }}
        ready: false
        state:
          waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "{{ .image }}"'}
      {{ else if eq .image "cluster.test/INVALID" }}
      {{ $phase = "Pending" }}{{ $ready = "False" }}
        ready: false
        state:
          waiting: {reason: InvalidImageName, message: 'repository name must be lowercase'}
      {{ else if and (eq .image "cluster.test/crashing") $restarts }}
      {{ $ready = "False" }}
        ready: false
        restartCount: 3
        state:
          waiting: {reason: CrashLoopBackOff, message: 'back-off 40s restarting failed container={{ .name }}'}
        lastState:
          terminated: {reason: Error, message: no database, exitCode: 1, finishedAt: {{ $now }}}
      {{ else if eq .image "cluster.test/crashing" }}
      {{ $phase = "Failed" }}{{ $ready = "False" }}
        ready: false
        state:
          terminated: {reason: Error, message: no database, exitCode: 1, finishedAt: {{ $now }}}
      {{ else }}
        ready: true
        state:
          running: {startedAt: {{ $now }}}
      {{ end }}
      {{ end }}
      phase: {{ $phase }}
      startTime: {{ $now }}
      podIP: {{ PodIPWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace | Quote }}
      conditions:
      - {type: Initialized, status: "True", lastTransitionTime: {{ $now }}}
      - {type: ContainersReady, status: "{{ $ready }}", lastTransitionTime: {{ $now }}}
      - {type: Ready, status: "{{ $ready }}", lastTransitionTime: {{ $now }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: job-pod-succeed
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: '.metadata.ownerReferences.[].kind', operator: In, values: [Job]}
    - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: In, values: ["True"]}
  next:
    statusTemplate: |
      {{ $now := Now | Quote }}
      phase: Succeeded
      conditions:
      - {type: ContainersReady, status: "False", reason: PodCompleted, lastTransitionTime: {{ $now }}}
      - {type: Ready, status: "False", reason: PodCompleted, lastTransitionTime: {{ $now }}}
      containerStatuses:
      {{ range .spec.containers }}
      - name: {{ Quote .name }}
        image: {{ Quote .image }}
        ready: false
        state:
          terminated: {reason: Completed, exitCode: 0, finishedAt: {{ $now }}}
      {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-stop
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: Exists}
  next:
    delete: true
