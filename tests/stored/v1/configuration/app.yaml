apiVersion: core.oam.dev/v1beta1
kind: Application
spec: {components: [{type: kustomize}]}
