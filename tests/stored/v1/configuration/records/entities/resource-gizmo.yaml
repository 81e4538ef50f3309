apiVersion: backstage.io/v1alpha1
kind: Resource
metadata: {name: gizmo}
spec: {type: library}
