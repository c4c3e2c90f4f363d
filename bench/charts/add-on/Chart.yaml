apiVersion: v2
name: add-on
description: A cluster add-on with CRDs, RBAC, and Jobs that run before and after each install and upgrade.
version: 1.0.0
appVersion: "1.0"
