#@ write = ["get", "list", "watch", "create", "update", "patch", "delete"]

#@ def subjects():
- kind: ServiceAccount
  name: provider-terraform
  namespace: crossplane-system
#@ end

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: site-deployer
rules:
#! kapp keeps an app's record in ConfigMaps.
- apiGroups: [""]
  resources: [namespaces, services, configmaps]
  verbs: #@ write
- apiGroups: [apps]
  resources: [deployments]
  verbs: #@ write
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: #@ write
#! These say why a rollout fails.
- apiGroups: ["", apps]
  resources: [pods, replicasets]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: site-deployer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: site-deployer}
subjects: #@ subjects()
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: terraform-backend
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: #@ write
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: #@ write
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: terraform-backend
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: terraform-backend}
subjects: #@ subjects()
